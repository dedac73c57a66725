#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "frontend/check/builtins.h"
#include "frontend/check/checker.h"
#include "stdlib/stdlib.h"
#include "support/error.h"
#include "support/limits.h"

namespace tilec::check {

namespace {

constexpr typed::Effects kObstacles = typed::kTouchesMemory | typed::kUsesTiles;

std::string_view name_of(const syntax::Expression& source) {
  const auto* identifier = std::get_if<syntax::Identifier>(&source.node);
  return identifier != nullptr ? identifier->name : "";
}

/// What a body that is just `return constant;` returns.
Node constant_result(const typed::Function& function) {
  const typed::Statement& body = *function.body;
  const bool returns_value = body.kind == typed::Statement::Kind::Return && !body.expressions.empty();
  return returns_value && body.expressions[0]->is_constant() ? body.expressions[0] : nullptr;
}

bool takes_only_scalars(const typed::Function& function) {
  return std::ranges::all_of(function.parameters, [](const typed::Variable* parameter) {
    return parameter->shape.empty() && !parameter->is_reference;
  });
}

bool works_on_elements(const typed::Function& function) {
  return function.result_shape.empty() && (function.effects & kObstacles) == 0;
}

std::string count_of(std::size_t least, std::size_t most) {
  if (most == kAnyCount) return fmt::format("{} or more arguments", least);
  if (least != most) return fmt::format("{} {} {} arguments", least, most == least + 1 ? "or" : "to", most);
  return least == 1 ? "1 argument" : fmt::format("{} arguments", least);
}

}  // namespace

Node Checker::call(const syntax::Call& call, SourceRange range) {
  if (const std::optional<Node> result = global_range(call, range, {})) return *result;
  const Symbol* symbol = name_of(*call.callee).empty() ? nullptr : find(name_of(*call.callee));
  if (symbol != nullptr && symbol->type != nullptr) {
    note_use(*symbol);
    const Type* type = symbol->type;
    return construct(type, values(call.arguments), range);
  }
  const Node function = expression(*call.callee);
  Nodes arguments;
  for (const SyntaxNode argument : call.arguments) arguments.push_back(expression(*argument));
  return apply(function, std::move(arguments), range);
}

std::optional<Node> Checker::global_range(const syntax::Call& call, SourceRange range, const Shape& target) {
  constexpr std::string_view kName = "get_global_range";
  const auto* subscript = std::get_if<syntax::Subscript>(&call.callee->node);
  if (name_of(subscript != nullptr ? *subscript->operand : *call.callee) != kName || find(kName) != nullptr) {
    return std::nullopt;
  }
  const bool has_extent =
      subscript != nullptr && subscript->entries.size() == 1 && subscript->entries[0].index != nullptr;
  const bool takes_extent = subscript == nullptr && target.size() == 1;
  if (call.arguments.size() != 1 || !(has_extent || takes_extent)) return build_.fail(typed::kGlobalRange, range);
  const Node extent = has_extent ? value(*subscript->entries[0].index) : build_.integer(target[0], range);
  if (!build_.extents(Nodes{extent})) return build_.error(range);
  return call_library("__builtin_global_range", {extent, value(*call.arguments[0])}, range);
}

Node Checker::construct(const Type* type, const Nodes& members, SourceRange range) {
  if (type->is_error()) return build_.error(range);
  if (!type->is_struct()) return build_.fail(typed::kFunctionalCast, range, typed::spelling(*type));
  if (type->bytes == 0) return build_.fail(typed::kIncompleteType, range, type->name);
  const std::size_t count = type->members.size();
  if (members.size() != count) {
    return build_.fail(typed::kWrongArgumentCount, range, type->name, count_of(count, count), members.size());
  }
  Nodes operands;
  for (std::size_t k = 0; k < count; ++k)
    operands.push_back(build_.convert_implicitly(members[k], type->members[k].type));
  const std::optional<Shape> shape = build_.common_shape(operands, range);
  return shape ? build_.make(Kind::Construct, type, *shape, range, std::move(operands)) : build_.error(range);
}

Node Checker::call_library(std::string_view name, Nodes arguments, SourceRange range) {
  const Symbol* symbol = find_predeclared(name);
  support::require(symbol != nullptr, "the library lacks a function that the compiler calls");
  return apply(&symbol->value, std::move(arguments), range);
}

Node Checker::apply(Node function, Nodes arguments, SourceRange range) {
  if (function->is_error()) return build_.error(range);
  if (function->type != &typed::kFunction) {
    return build_.fail(typed::kNotAFunction, function->range, reporter_.quote(function->range), describe(function));
  }
  Callee& callee = callees_[function->bits];
  callee.is_called = true;
  if (std::ranges::any_of(arguments, &Expression::is_error)) return build_.error(range);
  return callee.builtin != nullptr ? call_builtin(callee, std::move(arguments), range)
                                   : call_function(callee, std::move(arguments), range);
}

void Checker::report_wrong_count(const Callee& callee, std::size_t least, std::size_t most, std::size_t given,
                                 SourceRange range) {
  auto report = reporter_.report(typed::kWrongArgumentCount, range, callee.name, count_of(least, most), given);
  if (callee.builtin == nullptr && !callee.is_library) {
    report.note_at(typed::kDeclaredHere, callee.definition->declarator.name.range, callee.name);
  } else if (given == 1 && (callee.name == "max" || callee.name == "min")) {
    report.note(typed::kHintReduction, callee.name);
  }
}

Node Checker::call_builtin(const Callee& callee, Nodes arguments, SourceRange range) {
  const Builtin& builtin = *callee.builtin;
  while (!arguments.empty() && arguments.back()->type == &typed::kOmitted) arguments.pop_back();
  if (arguments.size() < builtin.least_arguments || arguments.size() > builtin.most_arguments) {
    report_wrong_count(callee, builtin.least_arguments, builtin.most_arguments, arguments.size(), range);
    return build_.error(range);
  }
  for (std::size_t k = 0; k < std::min(arguments.size(), builtin.first_unchecked); ++k) {
    if (build_.require_value(arguments[k])->is_error()) return build_.error(range);
  }
  const Node result = builtin.check({*this, build_, builtin, callee.name, std::move(arguments), range});
  return build_.copy(*build_.as_value(result), range);
}

bool Checker::add_defaults(const Callee& callee, Nodes& arguments, SourceRange range) {
  const std::size_t most = callee.definition->parameters.size();
  const auto default_of = [&](std::size_t k) {
    const SyntaxNode own = callee.definition->parameters[k].default_value;
    const auto& declared = callee.first_declaration->parameters;
    return own == nullptr && k < declared.size() ? declared[k].default_value : own;
  };
  std::size_t least = most;
  while (least > 0 && default_of(least - 1) != nullptr) --least;
  if (arguments.size() < least || arguments.size() > most) {
    report_wrong_count(callee, least, most, arguments.size(), range);
    return false;
  }
  if (arguments.size() == most) return true;
  const typed::Reporter::CallScope scope(reporter_, callee.name, range);
  Scopes file_scope(callee.position, callee.is_library);
  file_scope.open();
  Scopes* const outer = std::exchange(scopes_, &file_scope);
  for (std::size_t k = 0; k < most; ++k) {
    if (k == arguments.size()) arguments.push_back(expression(*default_of(k)));
    file_scope.declare({.name = callee.definition->parameters[k].declarator.name.text, .is_unbound = true});
  }
  scopes_ = outer;
  return std::ranges::none_of(arguments, &Expression::is_error);
}

Node Checker::call_function(Callee& callee, Nodes arguments, SourceRange range) {
  if (callee.definition == nullptr) {
    reporter_.report_if(first_lacks(callee.name), typed::kUndefinedFunction, range, callee.name);
    return build_.error(range);
  }
  if (callee.is_being_checked && !callee.is_library) return build_.fail(typed::kRecursion, range, callee.name);
  if (!add_defaults(callee, arguments, range)) return build_.error(range);

  std::optional<typed::Reporter::CallScope> scope(std::in_place, reporter_, callee.name, range);
  Signature signature = bind(callee, *callee.definition, &arguments, false);
  if (signature.has_error) return build_.error(range);
  const bool is_per_element = !callee.is_library && takes_only_scalars(signature.instance->function) &&
                              !std::ranges::all_of(signature.arguments, &Expression::is_scalar);
  const typed::Function& function = instantiate(callee, signature, is_per_element ? MaskShape{} : body_->mask).function;
  scope.reset();
  if (function.result->is_error()) return build_.error(range);

  int& call_depth = body_->instance->function.call_depth;
  call_depth = std::max(call_depth, function.call_depth + (callee.is_library ? 0 : 1));
  if (call_depth > support::kMaxNesting) reporter_.halt(typed::kCallsTooDeep, range, support::kMaxNesting);

  if (!is_per_element) return inline_call(callee, function, std::move(signature.arguments), range);
  const auto is_single = [](Node argument) { return ir::element_count(argument->shape) == 1; };
  if (works_on_elements(function) || !std::ranges::all_of(arguments, is_single)) {
    return per_element_call(function, std::move(signature.arguments), range);
  }
  for (Node& argument : arguments) argument = build_.fit(argument, {});
  return call_function(callee, std::move(arguments), range);
}

Node Checker::inline_call(const Callee& callee, const typed::Function& function, Nodes arguments, SourceRange range) {
  bool assigns = false;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const typed::Variable& parameter = *function.parameters[k];
    Node& argument = arguments[k];
    if (!parameter.is_reference) {
      argument = build_.coerce(argument, parameter.type, parameter.shape);
    } else if (argument->kind != Kind::Variable || argument->type != parameter.type ||
               argument->shape != parameter.shape || (argument->variable->is_const && !parameter.is_const)) {
      reporter_
          .report(typed::kBadReference, argument->range, parameter.name, describe(*parameter.type, parameter.shape))
          .note_at(typed::kDeclaredHere, parameter.range, parameter.name);
      argument = build_.error(range);
    } else if (parameter.is_assigned) {
      // Twice, so that no loop takes it for a counter that only its step changes.
      note_assignment(*argument->variable);
      note_assignment(*argument->variable);
      assigns = true;
    }
  }
  const Node constant = callee.is_library ? constant_result(function) : nullptr;
  if (constant != nullptr && std::ranges::all_of(arguments, &Expression::is_cheap))
    return build_.copy(*constant, range);

  Expression* node = build_.make(Kind::Call, function.result, function.result_shape, range, std::move(arguments));
  build_.attach(*node, function);
  node->effects |= assigns ? typed::kAssigns : 0;
  if (callee.is_library && reporter_.sources().file(function.range.begin).name == stdlib::kReductionsFile) {
    node->hides_mask = "a reduction";
  }
  return node;
}

Node Checker::per_element_call(const typed::Function& function, Nodes arguments, SourceRange range) {
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    arguments[k] = build_.convert_implicitly(arguments[k], function.parameters[k]->type);
  }
  const std::optional<Shape> shape = build_.common_shape(arguments, range);
  if (!shape) return build_.error(range);
  if (!works_on_elements(function)) {
    auto report = reporter_.report(typed::kNotPerElement, range, function.name);
    note_obstacle(report, function);
    report.note(typed::kHintAutoParameters);
    return build_.error(range);
  }
  Expression* node = build_.make(Kind::Map, function.result, *shape, range, std::move(arguments));
  build_.attach(*node, function);
  return node;
}

void Checker::note_obstacle(typed::Reporter::Report& report, const typed::Function& function) {
  const auto is_obstacle = [](Node node) { return (node->effects & kObstacles) != 0; };
  Node obstacle = function.first_obstacle;
  while (obstacle != nullptr) {
    const auto operand = std::ranges::find_if(obstacle->operands, is_obstacle);
    const Node inner = operand != obstacle->operands.end() ? *operand
                       : obstacle->kind == Kind::Call      ? obstacle->function->first_obstacle
                                                           : nullptr;
    if (inner == nullptr || reporter_.sources().is_library(inner->range.begin)) break;
    obstacle = inner;
  }
  if (obstacle == nullptr || reporter_.sources().is_library(obstacle->range.begin)) return;
  report.note_at(typed::kObstacle, obstacle->range,
                 (obstacle->effects & typed::kTouchesMemory) != 0 ? "touches memory" : "uses a tile");
}

const typed::Function* Checker::combiner(Node op, const Type* type) {
  if (op->type != &typed::kFunction) {
    reporter_.report(typed::kNotAnOperator, op->range);
    return nullptr;
  }
  const Callee& callee = callees_[op->bits];
  Instance& instance = other_instances_.emplace_back();
  typed::Function& function = instance.function;
  function = {.name = callee.name, .range = op->range, .result = type};
  if (const auto operation = callee.builtin != nullptr ? single_operation(*callee.builtin, *type) : std::nullopt) {
    function.operation = *operation;
    return &function;
  }

  Nodes elements;
  for (int side = 0; side < 2; ++side) {
    elements.push_back(build_.copy(new_variable(instance, {type}, {{}, op->range}), op->range));
    function.parameters.push_back(elements.back()->variable);
  }
  Body body{.instance = &instance};
  Body* const outer = std::exchange(body_, &body);
  const Node result = build_.coerce(apply(op, elements, op->range), type, {});
  if (!result->is_error()) function.body = new_statement(typed::Statement::Kind::Return, op->range, {result});
  body_ = outer;
  if (result->is_error()) return nullptr;
  if (!works_on_elements(function)) {
    auto report = reporter_.report(typed::kImpureOperator, op->range, callee.name);
    note_obstacle(report, function);
    return nullptr;
  }
  if ((function.effects & typed::kReports) != 0) reporter_.report(typed::kSilentOperator, op->range, callee.name);
  function.effects &= ~(typed::kReports | typed::kSeesMask);
  return &function;
}

}  // namespace tilec::check
