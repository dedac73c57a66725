#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"
#include "support/limits.h"

namespace tilec::check {

namespace {

using SpecifierKind = syntax::Specifier::Kind;

bool has_const(const syntax::Specifiers& specifiers) {
  return std::ranges::count(specifiers, SpecifierKind::Const, &syntax::Specifier::kind) > 0;
}

}  // namespace

const Type* basic_type(syntax::BasicType type) {
  constexpr const Type* kTypes[] = {&typed::kVoid, &typed::kBool,  &typed::kChar,  &typed::kShort,
                                    &typed::kInt,  &typed::kLong,  &typed::kUChar, &typed::kUShort,
                                    &typed::kUInt, &typed::kULong, &typed::kFloat, &typed::kDouble};
  return kTypes[static_cast<std::size_t>(type)];
}

Checker::Qualified Checker::base_type(const syntax::BaseType& base) {
  if (const auto* basic = std::get_if<syntax::BasicType>(&base.type)) return {basic_type(*basic)};
  if (const auto* named = std::get_if<syntax::NamedType>(&base.type)) return named_type(*named);
  if (std::holds_alternative<syntax::AutoType>(base.type)) return {nullptr};
  if (const auto* of = std::get_if<syntax::TypeofExpression>(&base.type)) {
    return {typed::strengthened(value(*of->operand)->type)};
  }
  if (const auto* of = std::get_if<syntax::TypeofType>(&base.type)) return {type_name(*of->operand).type};
  if (const auto* definition = std::get_if<const syntax::StructDefinition*>(&base.type)) {
    return {define_struct(**definition)};
  }
  return {};
}

Checker::Qualified Checker::named_type(const syntax::NamedType& named) {
  const std::string_view name = named.name.text;
  const Symbol* symbol = find(name, named.has_struct_keyword);
  if (symbol == nullptr && named.has_struct_keyword) {
    Type* record = build_.new_struct(name);
    declare({.name = name, .range = named.name.range, .type = record, .incomplete = record});
    return {record};
  }
  if (symbol == nullptr) {
    report_undeclared(name, named.name.range);
    return {};
  }
  note_use(*symbol);
  if (symbol->type != nullptr) return {symbol->type, symbol->type_is_const};
  if (!symbol->value.is_error()) reporter_.report(typed::kNotAType, named.name.range, name);
  return {};
}

const Type* Checker::define_struct(const syntax::StructDefinition& definition, std::string_view alias) {
  // A function's result type is read again for each instance.
  if (const auto known = file_structs_.find(&definition); known != file_structs_.end()) return known->second;
  const std::string_view name = definition.name.text;
  Symbol* symbol = name.empty() ? nullptr : find_in_this_scope(name);
  Type* record = symbol != nullptr ? std::exchange(symbol->incomplete, nullptr) : nullptr;
  if (record == nullptr) {
    record = build_.new_struct(name.empty() ? alias : name);
    symbol = &declare({.name = name, .range = definition.name.range, .type = record});
  }
  bool is_sound = true;
  for (const syntax::Declaration& member : definition.members) {
    const Qualified base = base_type(member.base);
    is_sound &= base.type != &typed::kError;
    for (const auto& entry : member.declarators) is_sound &= add_member(*record, base, member, entry.declarator);
  }
  if (is_sound && record->members.empty()) reporter_.report(typed::kEmptyStruct, definition.range);
  typed::finish_struct(*record);
  const Type* result = is_sound && !record->members.empty() ? record : &typed::kError;
  if (symbol->type == record) {
    symbol->type = result;
    if (scopes_->depth() == 0) symbol->missing = reporter_.missing;
  }
  if (scopes_->depth() == 0) file_structs_.emplace(&definition, result);
  return result;
}

bool Checker::add_member(Type& record, Qualified base, const syntax::Declaration& declaration,
                         const syntax::Declarator& declarator) {
  const syntax::Name& name = declarator.name;
  Declared member = declared(base, declaration.base, declarator, Role::Member);
  require_storable(member, name.range);
  if (member.type->is_error()) return false;
  if (!member.shape.empty()) {
    reporter_.report(typed::kTileMember, name.range, name.text);
    return false;
  }
  if (record.find_member(name.text) != nullptr) {
    reporter_.report(typed::kRedeclared, name.range, name.text);
    return false;
  }
  if (member.type->depth == support::kMaxNesting)
    reporter_.halt(typed::kNestsTooDeeply, name.range, support::kMaxNesting);
  // Each leaf is an operation wherever the struct is used.
  if (static_cast<std::int64_t>(record.leaf_count() + member.type->leaf_count()) > support::kMaxOperations) {
    reporter_.halt(typed::kTooManyOperations, name.range, support::kMaxOperations);
  }
  typed::append_member(record, name.text, *member.type);
  record.members.back().is_const = member.is_const;
  return true;
}

Checker::Qualified Checker::deduce(const syntax::Declarator& declarator, Node value) {
  Qualified result{typed::strengthened(value->type)};
  for (std::size_t level = 0; level < declarator.pointers.size() && !result.type->is_error(); ++level) {
    if (!result.type->is_pointer()) {
      reporter_.report(typed::kCannotConvert, value->range, describe(value), "auto*");
      return {};
    }
    result = {result.type->pointee, result.type->access != typed::Access::Mutable};
  }
  return result;
}

Checker::Declared Checker::declared(Qualified type, const syntax::BaseType& base, const syntax::Declarator& declarator,
                                    Role role) {
  if (type.type == nullptr) {
    reporter_.report(typed::kAutoWithoutValue, base.range);
    return {};
  }
  Declared result{type.type};
  result.is_const = type.is_const || has_const(base.specifiers);
  const bool is_constant_memory = has_specifier(base, declarator, SpecifierKind::Constant);
  for (const syntax::Pointer& pointer : declarator.pointers) {
    result.type = build_.pointer_to(result.type, result.is_const ? typed::Access::Const : typed::Access::Mutable);
    result.is_const = has_const(pointer.specifiers);
  }
  result.is_const |= has_const(declarator.trailing);
  if (is_constant_memory && result.type->is_pointer()) {
    result.type = build_.pointer_to(result.type->pointee, typed::Access::ConstantMemory);
  }

  if (std::optional<Shape> shape = build_.extents(values(declarator.shape))) {
    result.shape = std::move(*shape);
  } else {
    result.type = &typed::kError;
  }
  if (result.type->is_error()) return result;
  for (const syntax::Specifier& specifier : base.specifiers) apply_specifier(result, specifier, role);
  for (const syntax::Pointer& pointer : declarator.pointers) {
    for (const syntax::Specifier& specifier : pointer.specifiers) apply_specifier(result, specifier, role);
  }
  for (const syntax::Specifier& specifier : declarator.trailing) apply_specifier(result, specifier, role);
  return result;
}

void Checker::apply_specifier(Declared& declared, const syntax::Specifier& specifier, Role role) {
  const auto require = [&](bool holds, std::string_view place) {
    if (!holds) {
      reporter_.report(typed::kMisplacedSpecifier, specifier.range, reporter_.quote(specifier.range, "this specifier"),
                       place);
    }
    return holds;
  };
  const Type& type = *declared.type;
  const bool is_variable = role == Role::File || role == Role::Local;
  const bool is_parameter = role == Role::Parameter || role == Role::KernelParameter;
  const bool holds_promises = is_variable || is_parameter || role == Role::Result;
  switch (specifier.kind) {
    case SpecifierKind::Const:
      break;
    case SpecifierKind::Tunable:
      require(is_variable, "a metaparameter's declaration");
      break;
    case SpecifierKind::Typedef:
      require(role == Role::Typedef, "a declaration of a type's name");
      break;
    case SpecifierKind::Kernel:
    case SpecifierKind::Inline:
      require(role == Role::Result, "a function");
      break;
    case SpecifierKind::Static:
      require(role == Role::Result || role == Role::File || (role == Role::Local && declared.is_const),
              "a function or a constant");
      break;
    case SpecifierKind::Constant:
      require(type.is_pointer(), "a pointer");
      break;
    case SpecifierKind::Restrict:
      declared.is_restrict = require(type.is_pointer(), "a pointer");
      break;
    case SpecifierKind::ReadOnly:
      declared.is_read_only = require(type.is_pointer(), "a pointer");
      break;
    case SpecifierKind::WriteOnly:
      declared.is_write_only = require(type.is_pointer(), "a pointer");
      break;
    case SpecifierKind::Retune:
      declared.is_retune = require(is_parameter && type.is_integer(), "an integer parameter");
      break;
    case SpecifierKind::Align:
      if (require(holds_promises && type.is_pointer(), "a pointer variable")) apply_promise(declared, specifier, role);
      break;
    case SpecifierKind::MultipleOf:
    case SpecifierKind::TritonMultipleOf:
      if (specifier.kind == SpecifierKind::TritonMultipleOf && !is_parameter) break;
      if (require(holds_promises && type.is_integer(), "an integer variable")) apply_promise(declared, specifier, role);
      break;
  }
}

void Checker::apply_promise(Declared& declared, const syntax::Specifier& specifier, Role role) {
  const Node argument = value(*specifier.argument);
  const bool is_align = specifier.kind == SpecifierKind::Align;
  const std::optional<std::int64_t> multiple =
      build_.integer_constant(argument, is_align ? "an alignment" : "a multiple");
  if (!multiple) return;
  if (*multiple < 1 || (is_align && !std::has_single_bit(static_cast<std::uint64_t>(*multiple)))) {
    reporter_.report(typed::kBadPromise, argument->range, is_align ? "align" : "multiple_of",
                     is_align ? "a power of two" : "1 or more", *multiple);
    return;
  }
  if (specifier.kind == SpecifierKind::TritonMultipleOf) {
    if (role != Role::KernelParameter) return;
    declared.promise.is_only_at_launch = true;
  }
  std::int64_t& promised = declared.promise.multiple;
  std::int64_t both = 0;
  if (!__builtin_mul_overflow(promised / std::gcd(promised, *multiple), *multiple, &both)) promised = both;
}

Checker::Declared Checker::type_name(const syntax::TypeName& type) {
  return declared(base_type(type.base), type.base, type.declarator, Role::TypeName);
}

void Checker::require_storable(Declared& declared, SourceRange range) {
  if (declared.type->is_error() || declared.type->bytes > 0) return;
  reporter_.report(typed::kIncompleteType, range, declared.type->name);
  declared.type = &typed::kError;
}

}  // namespace tilec::check
