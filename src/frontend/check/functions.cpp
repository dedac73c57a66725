#include <algorithm>
#include <cstdint>
#include <memory>
#include <unordered_set>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"

namespace tilec::check {

namespace {

void add_to_key(std::vector<std::uint64_t>& key, const Shape& shape) {
  key.push_back(shape.size());
  key.insert(key.end(), shape.begin(), shape.end());
}

void add_to_key(std::vector<std::uint64_t>& key, const Expression& parameter) {
  key.insert(key.end(), {static_cast<std::uint64_t>(parameter.kind), reinterpret_cast<std::uintptr_t>(parameter.type),
                         parameter.bits, parameter.variable != nullptr && parameter.variable->is_reference});
  add_to_key(key, parameter.shape);
}

bool is_auto(const syntax::BaseType& base) { return std::holds_alternative<syntax::AutoType>(base.type); }

}  // namespace

void Checker::declare_function(const syntax::Function& function) {
  if (const auto* record = std::get_if<const syntax::StructDefinition*>(&function.base.type)) define_struct(**record);
  const syntax::Name& name = function.declarator.name;
  const syntax::Function* definition = function.body != nullptr ? &function : nullptr;
  const Symbol* earlier = find_in_this_scope(name.text);
  if (earlier != nullptr && earlier->value.type == &typed::kFunction) {
    Callee& callee = callees_[earlier->value.bits];
    if (definition == nullptr || callee.definition == nullptr) {
      compare_with_prototype(callee, function);
      if (definition == nullptr) return;
      callee.definition = definition;
      callee.position = scopes_->position;
      return;
    }
  }
  for (std::size_t k = 1; k < function.parameters.size(); ++k) {
    const SyntaxNode before = function.parameters[k - 1].default_value;
    if (before != nullptr && function.parameters[k].default_value == nullptr)
      reporter_.report(typed::kMisplacedDefault, before->range);
  }
  // What a function's own text lacks is found out, and kept, when it is checked.
  reporter_.missing = {};
  declare({name.text, name.range,
           function_value({.name = name.text,
                           .first_declaration = &function,
                           .definition = definition,
                           .position = scopes_->position,
                           .is_library = scopes_->is_library})});
}

void Checker::compare_with_prototype(Callee& callee, const syntax::Function& function) {
  const syntax::Function& prototype = *callee.first_declaration;
  const Callee here{.position = scopes_->position};
  const auto describe_function = [&](const syntax::Function& declaration) {
    Signature signature = bind(here, declaration, nullptr, false);
    signature.key.push_back(declaration.parameters.size());
    if (!signature.is_generic && !is_auto(declaration.base)) {
      Scopes* const outer = std::exchange(scopes_, &signature.scopes);
      const Declared result =
          declared(base_type(declaration.base), declaration.base, declaration.declarator, Role::Result);
      scopes_ = outer;
      signature.has_error |= result.type->is_error();
      add_to_key(signature.key, Expression{.type = result.type, .shape = result.shape});
    }
    return signature;
  };
  const Signature first = describe_function(prototype);
  const Signature second = describe_function(function);
  // In C a parameter may be `const` in one declaration alone.
  const bool differ = first.is_generic || second.is_generic ? prototype.parameters.size() != function.parameters.size()
                                                            : first.key != second.key;
  if (!differ || first.has_error || second.has_error) return;
  reporter_.report(typed::kPrototypeDiffers, function.declarator.name.range, callee.name)
      .note_at(typed::kEarlierDeclaration, prototype.declarator.name.range);
  callee.first_declaration = &function;
}

Checker::Callee* Checker::callee_of(const syntax::Function& function) {
  const auto found = file_symbols_.find(function.declarator.name.text);
  if (found == file_symbols_.end() || found->second.value.type != &typed::kFunction) return nullptr;
  Callee& callee = callees_[found->second.value.bits];
  return callee.definition == &function ? &callee : nullptr;
}

Checker::Signature Checker::bind(const Callee& callee, const syntax::Function& function, const Nodes* arguments,
                                 bool is_kernel) {
  Signature signature{Scopes(callee.position, callee.is_library), std::make_unique<Instance>()};
  signature.instance->function.name = function.declarator.name.text;
  signature.instance->function.range = function.declarator.name.range;
  signature.scopes.open();
  Scopes* const outer = std::exchange(scopes_, &signature.scopes);
  for (std::size_t k = 0; k < function.parameters.size(); ++k) {
    bind_parameter(signature, function.parameters[k], arguments != nullptr ? (*arguments)[k] : nullptr, is_kernel);
    if (signature.is_generic && arguments == nullptr) break;
  }
  scopes_ = outer;
  return signature;
}

void Checker::bind_parameter(Signature& signature, const syntax::Parameter& parameter, Node argument, bool is_kernel) {
  const syntax::Declarator& declarator = parameter.declarator;
  const auto finish = [&](const Expression& value) {
    signature.has_error |= value.is_error();
    add_to_key(signature.key, value);
    declare({declarator.name.text, declarator.name.range, value});
  };
  Qualified base = base_type(parameter.base);
  const bool is_deduced = base.type == nullptr && !is_kernel;
  if (is_deduced) {
    signature.is_generic = true;
    if (argument == nullptr) return;
    const bool is_plain = declarator.pointers.empty() && declarator.shape.empty();
    if (is_plain && (argument->type == &typed::kFunction || argument->type == &typed::kOmitted))
      return finish(*argument);
    base = deduce(declarator, build_.require_value(argument));
  }
  Declared type = declared(base, parameter.base, declarator, is_kernel ? Role::KernelParameter : Role::Parameter);
  require_storable(type, parameter.range);
  if (is_deduced && declarator.shape.empty()) type.shape = argument->shape;
  signature.declared.push_back(type);
  if (type.type->is_error()) return finish({});

  const bool may_be_constant = type.is_const && type.shape.empty() && !is_kernel;
  signature.is_generic |= may_be_constant;
  // A constant has no place to refer to, and nothing can tell a copy of it apart.
  const bool is_fixed = argument != nullptr && (argument->is_constant() || argument->kind == Kind::Global);
  const bool is_reference = declarator.is_reference && !(type.is_const && is_fixed);
  if (may_be_constant && is_fixed && type.type->is_arithmetic() && type.promise.multiple == 1) {
    if (argument->is_constant()) return finish(*build_.convert(argument, type.type));
  }
  const Expression use = new_variable(*signature.instance, type, declarator.name);
  use.variable->is_reference = is_reference;
  if (is_kernel) use.variable->is_read_only = use.variable->is_write_only = false;
  signature.instance->function.parameters.push_back(use.variable);
  signature.arguments.push_back(argument);
  finish(use);
}

Checker::Instance& Checker::instantiate(Callee& callee, Signature& signature, const MaskShape& mask) {
  add_to_key(signature.key, mask.shape);
  add_to_key(signature.key, mask.conflict);
  const auto [entry, is_new] = callee.instances.try_emplace(signature.key, std::move(signature.instance));
  Instance& instance = *entry->second;
  if (is_new) {
    const std::string_view outer_missing = std::exchange(reporter_.missing, {});
    const std::size_t reads = metaparameter_reads_;
    const std::size_t failures = reporter_.failures();
    Body body{.instance = &instance, .syntax = callee.definition, .mask = mask, .is_generic = signature.is_generic};
    callee.is_being_checked = true;
    check_body(body, signature.scopes);
    callee.is_being_checked = false;
    build_.pin();
    instance.reads_metaparameter = metaparameter_reads_ != reads;
    instance.missing = std::exchange(reporter_.missing, outer_missing);
    // A mistake that the library finds belongs to the call, so the next call must find it again.
    if (callee.is_library && reporter_.failures() != failures) {
      callee.instances.erase(entry);
      Instance& failed = other_instances_.emplace_back();
      failed.function.result = &typed::kError;
      return failed;
    }
  }
  note_use({.depends_on_metaparameter = instance.reads_metaparameter, .missing = instance.missing});
  return instance;
}

void Checker::check_body(Body& body, Scopes& scopes) {
  Scopes* const outer_scopes = std::exchange(scopes_, &scopes);
  Body* const outer_body = std::exchange(body_, &body);
  const syntax::Function& source = *body.syntax;
  typed::Function& function = body.instance->function;
  body.result_is_pending = is_auto(source.base);
  if (!body.result_is_pending) {
    Declared result = declared(base_type(source.base), source.base, source.declarator, Role::Result);
    if (result.type != &typed::kVoid || !result.shape.empty()) require_storable(result, function.range);
    function.result = result.type;
    function.result_shape = result.shape;
    function.result_promise = result.promise;
  }

  // This scope stays open, for a kernel's grid.
  scopes.open();
  Statements list;
  if (const auto* outermost = std::get_if<syntax::Block>(&source.body->node)) {
    statements(outermost->statements, list);
  } else {
    body.has_gap = true;
  }
  function.body = block(std::move(list), source.body->range);
  if (body.result_is_pending && body.has_gap) function.result = &typed::kError;
  if (function.result_promise.multiple > 1) function.effects |= typed::kReports;
  body_ = outer_body;
  scopes_ = outer_scopes;
}

void Checker::check_functions() {
  std::unordered_set<const syntax::Function*> kernels;
  for (const Outline::Kernel& kernel : outline_.kernels) kernels.insert(kernel.function);
  for (const syntax::Statement* statement : outline_.file) {
    const auto* function = std::get_if<const syntax::Function*>(&statement->node);
    Callee* callee = function != nullptr ? callee_of(**function) : nullptr;
    if (callee == nullptr || kernels.contains(*function)) continue;
    if (const auto& grid = (*function)->grid) reporter_.report(typed::kGridOnFunction, grid->range, callee->name);
    build_.restart_count();
    Signature signature = bind(*callee, **function, nullptr, false);
    if (!signature.is_generic && reporter_.missing.empty()) {
      const bool is_sound = !signature.has_error;
      const Instance& instance = instantiate(*callee, signature, {});
      if (is_sound) unconditionally_checked_.emplace_back(callee, &instance.function);
    }
    reporter_.missing = {};
  }
}

std::vector<const typed::Function*> Checker::uncalled_functions() const {
  std::vector<const typed::Function*> functions;
  for (const auto& [callee, function] : unconditionally_checked_) {
    if (!callee->is_called && !function->result->is_error()) functions.push_back(function);
  }
  return functions;
}

}  // namespace tilec::check
