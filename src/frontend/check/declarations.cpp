#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"
#include "support/limits.h"

namespace tilec::check {

namespace {

using SpecifierKind = syntax::Specifier::Kind;

// The host places every table so.
constexpr std::int64_t kTableAlignment = 256;

const syntax::InitializerList* as_list(const syntax::Expression& source) {
  return std::get_if<syntax::InitializerList>(&source.node);
}

}  // namespace

void Checker::declaration(const syntax::Declaration& declaration, Statements& out) {
  const std::size_t reads_at_start = metaparameter_reads_;
  const auto* record = std::get_if<const syntax::StructDefinition*>(&declaration.base.type);
  const syntax::Declarator* first = declaration.declarators.empty() ? nullptr : &declaration.declarators[0].declarator;
  const bool names_struct = record != nullptr && first != nullptr && first->pointers.empty() &&
                            has_specifier(declaration.base, *first, SpecifierKind::Typedef);
  const Qualified base =
      names_struct ? Qualified{define_struct(**record, first->name.text)} : base_type(declaration.base);
  const bool base_depends = metaparameter_reads_ != reads_at_start;
  const std::string_view missing_in_base = reporter_.missing;
  for (const syntax::InitDeclarator& entry : declaration.declarators) {
    if (scopes_->depth() == 0) reporter_.missing = missing_in_base;
    const std::size_t reads = metaparameter_reads_;
    const auto has = [&](SpecifierKind kind) { return has_specifier(declaration.base, entry.declarator, kind); };
    Symbol symbol = has(SpecifierKind::Typedef)   ? type_alias(base, declaration.base, entry)
                    : has(SpecifierKind::Tunable) ? metaparameter(base, declaration.base, entry)
                                                  : variable(base, declaration.base, entry, out);
    symbol.name = entry.declarator.name.text;
    symbol.range = entry.declarator.name.range;
    symbol.depends_on_metaparameter = base_depends || metaparameter_reads_ != reads;
    declare(std::move(symbol));
  }
}

Symbol Checker::type_alias(Qualified type, const syntax::BaseType& base, const syntax::InitDeclarator& entry) {
  const Declared alias = declared(type, base, entry.declarator, Role::Typedef);
  if (!alias.shape.empty() || entry.initializer != nullptr) {
    reporter_.report(typed::kBadTypedef, entry.declarator.name.range);
    return {.type = &typed::kError};
  }
  return {.type = alias.type, .type_is_const = alias.is_const};
}

Symbol Checker::variable(Qualified type, const syntax::BaseType& base, const syntax::InitDeclarator& entry,
                         Statements& out) {
  const syntax::Name& name = entry.declarator.name;
  const Role role = scopes_->depth() == 0 ? Role::File : Role::Local;
  const bool is_deduced =
      type.type == nullptr && entry.initializer != nullptr && as_list(*entry.initializer) == nullptr;
  Node start = is_deduced ? expression(*entry.initializer) : nullptr;
  if (is_deduced && scopes_->is_library && start->type == &typed::kFunction) return {.value = *start};
  if (is_deduced) start = build_.require_value(start);

  Declared variable = declared(is_deduced ? deduce(entry.declarator, start) : type, base, entry.declarator, role);
  require_storable(variable, name.range);
  if (is_deduced && entry.declarator.shape.empty()) variable.shape = start->shape;
  start = is_deduced ? build_.coerce(start, variable.type, variable.shape) : initializer(entry, variable);
  if (variable.type->is_error()) return {};
  if (role == Role::File) return {.value = file_scope_value(variable, start, name)};

  // With a mistake in its initialiser, a `const` scalar might have been meant as a constant.
  const bool may_be_constant = variable.is_const && variable.shape.empty();
  if (may_be_constant && start->is_error()) return {};
  const bool is_constant = may_be_constant && start->is_constant();
  if (is_constant && variable.promise.multiple == 1) return {.value = *start};

  const Expression use = new_variable(*body_->instance, variable, name);
  use.variable->loop_depth = body_->loops.size();
  if (start->is_error()) start = build_.make(Kind::Zero, variable.type, variable.shape, name.range);
  typed::Statement* statement = new_statement(typed::Statement::Kind::Declare, name.range, {start});
  statement->variable = use.variable;
  out.push_back(statement);
  return {.value = is_constant ? *start : use};
}

Expression Checker::file_scope_value(const Declared& declared, Node value, const syntax::Name& name) {
  const bool is_constant_memory = declared.type->access == typed::Access::ConstantMemory;
  if (!declared.is_const && !is_constant_memory) return *build_.fail(typed::kMutableAtFileScope, name.range, name.text);
  if (value->is_error() || value->is_constant() || value->kind == Kind::Table) return *value;
  if ((value->effects & (typed::kTouchesMemory | typed::kAsksProgram)) != 0) {
    return *build_.fail(typed::kRunTimeAtFileScope, value->range, name.text);
  }
  Expression* global = build_.make(Kind::Global, value->type, value->shape, name.range);
  global->definition = value;
  global->depth = value->depth + 1;
  if (global->depth > kMaxDepth) reporter_.halt(typed::kNestsTooDeeply, name.range, support::kMaxNesting);
  return *global;
}

Expression Checker::new_variable(Instance& instance, const Declared& declared, const syntax::Name& name) {
  instance.variables.push_back(std::make_unique<typed::Variable>(typed::Variable{
      .name = name.text,
      .range = name.range,
      .type = declared.type,
      .shape = declared.shape,
      .promise = declared.promise,
      .index = instance.function.variable_count++,
      .is_const = declared.is_const,
      .is_read_only = declared.is_read_only,
      .is_write_only = declared.is_write_only,
  }));
  if (declared.promise.multiple > 1) instance.function.effects |= typed::kReports;
  Expression use = *build_.make(Kind::Variable, declared.type, declared.shape, name.range);
  use.variable = instance.variables.back().get();
  return use;
}

Node Checker::initializer(const syntax::InitDeclarator& entry, const Declared& declared) {
  const syntax::Name& name = entry.declarator.name;
  if (entry.initializer == nullptr) {
    if (declared.shape.empty() && declared.type->is_arithmetic()) return build_.constant(declared.type, 0, name.range);
    return build_.make(Kind::Zero, declared.type, declared.shape, name.range);
  }
  const syntax::Expression& source = *entry.initializer;
  const auto* allocation = std::get_if<syntax::AllocConst>(&source.node);
  const auto* call = std::get_if<syntax::Call>(&source.node);
  if (declared.type->is_error() && (allocation != nullptr || call != nullptr)) return build_.error(source.range);
  if (allocation != nullptr && scopes_->depth() == 0) {
    return build_.coerce(constant_table(*allocation, name, source.range), declared.type, declared.shape);
  }
  if (call != nullptr) {
    if (const std::optional<Node> range = global_range(*call, source.range, declared.shape)) {
      return build_.coerce(*range, declared.type, declared.shape);
    }
  }
  return initial_value(source, declared.type, declared.shape);
}

Node Checker::initial_value(const syntax::Expression& source, const Type* type, const Shape& shape) {
  const syntax::InitializerList* list = as_list(source);
  if (list == nullptr) return build_.coerce(expression(source), type, shape);
  if (type->is_error()) return build_.error(source.range);
  const Level level(*this, source.range);
  Nodes entries;
  if (!shape.empty()) {
    if (!gather_entries(source, type, shape, entries)) return build_.error(source.range);
    return build_.make(Kind::Pack, type, shape, source.range, std::move(entries));
  }
  const std::size_t wanted = type->is_struct() ? type->members.size() : 1;
  if (list->entries.size() != wanted) {
    return build_.fail(typed::kWrongEntryCount, source.range, list->entries.size(), describe(*type, shape), wanted);
  }
  if (!type->is_struct()) return initial_value(*list->entries[0], type, shape);
  for (std::size_t k = 0; k < wanted; ++k)
    entries.push_back(initial_value(*list->entries[k], type->members[k].type, {}));
  return build_.make(Kind::Construct, type, {}, source.range, std::move(entries));
}

bool Checker::gather_entries(const syntax::Expression& list, const Type* type, std::span<const std::int64_t> extents,
                             Nodes& out) {
  const Shape shape(extents.begin(), extents.end());
  const auto& entries = as_list(list)->entries;
  const auto is_list = [](SyntaxNode entry) { return as_list(*entry) != nullptr; };
  const bool has_rows = shape.size() > 1 && std::ranges::all_of(entries, is_list) &&
                        (!type->is_struct() || std::ssize(entries) == shape[0]);
  const std::int64_t wanted = has_rows ? shape[0] : ir::element_count(shape);
  if (std::ssize(entries) != wanted) {
    auto report = reporter_.report(typed::kWrongEntryCount, list.range, entries.size(), describe(*type, shape), wanted);
    if (entries.size() == 1 && !has_rows) report.note(typed::kHintFill);
    return false;
  }
  for (const SyntaxNode entry : entries) {
    if (!has_rows) {
      out.push_back(initial_value(*entry, type, {}));
    } else if (!gather_entries(*entry, type, extents.subspan(1), out)) {
      return false;
    }
  }
  return true;
}

Node Checker::constant_table(const syntax::AllocConst& allocation, const syntax::Name& name, SourceRange range) {
  Declared contents = type_name(*allocation.type);
  require_storable(contents, range);
  if (contents.type->is_error()) return build_.error(range);
  const Type* pointer = build_.pointer_to(contents.type, typed::Access::ConstantMemory);
  tables_.push_back({.name = std::string(name.text),
                     .kind = ir::ParameterKind::Table,
                     .spelling = typed::bare_spelling(*pointer),
                     .type = {ir::Element::Pointer},
                     .pointee = describe_pointee(*contents.type),
                     .multiple = kTableAlignment,
                     .is_restrict = true,
                     .is_read_only = true,
                     .table_bytes = contents.type->bytes * ir::element_count(contents.shape)});
  table_bytes_ += tables_.back().table_bytes;
  if (table_bytes_ > support::kMaxConstantBytes) {
    reporter_.halt(typed::kTooMuchConstantMemory, range, table_bytes_, support::kMaxConstantBytes);
  }
  Expression* table = build_.make(Kind::Table, pointer, {}, range);
  table->bits = tables_.size() - 1;
  return table;
}

void Checker::static_assertion(const syntax::StaticAssert& assertion, SourceRange range) {
  const Node condition = build_.to_bool(expression(*assertion.condition));
  if (build_.integer_constant(condition, "the condition of 'static_assert'") != 0) return;
  if (scopes_->is_library) {
    reporter_.report(typed::kLibraryRequirement, range, assertion.message.value_or(""));
  } else {
    reporter_.report(typed::kStaticAssertFailed, assertion.condition->range,
                     assertion.message.value_or(reporter_.quote(assertion.condition->range, "this") + " is false"));
  }
}

}  // namespace tilec::check
