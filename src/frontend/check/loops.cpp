#include <algorithm>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"

namespace tilec::check {

namespace {

// Larger hints mean no more than "all the way".
constexpr std::int64_t kMaxUnroll = 1024;

}  // namespace

int Checker::unroll_count(const syntax::Loop& node) {
  if (!node.unroll || node.unroll->count == nullptr) return 0;
  const std::optional<std::int64_t> count = build_.integer_constant(value(*node.unroll->count), "a count to unroll by");
  return static_cast<int>(std::clamp<std::int64_t>(count.value_or(0), 0, kMaxUnroll));
}

void Checker::loop(const syntax::Loop& node, SourceRange range, Statements& out) {
  const int unroll = unroll_count(node);
  Statements list;
  scopes_->open();
  if (node.init != nullptr) statement(*node.init, list);
  body_->loops.emplace_back();
  Nodes control = {node.condition != nullptr ? condition(*node.condition) : build_.constant(&typed::kBool, 1, range)};
  if (control[0]->is_error()) control[0] = build_.constant(&typed::kBool, 0, range);
  if (node.step != nullptr) {
    const Node step = expression(*node.step);
    if (step->type == &typed::kVoid || !build_.require_value(step)->is_error()) control.push_back(step);
  }
  body_->enclosures.push_back(Enclosure::Loop);
  const typed::Statement* body = scoped(*node.body);
  body_->enclosures.pop_back();
  scopes_->close();

  typed::Statement* result = new_statement(typed::Statement::Kind::Loop, range, std::move(control), {body});
  result->exits &= typed::kReturns;
  result->tests_last = node.kind == syntax::Loop::Kind::DoWhile;
  const Node test = result->expressions[0];
  const bool is_entered = result->tests_last || (test->is_constant() && test->bits != 0);
  result->always_returns = is_entered && body->always_returns && body->exits == typed::kReturns;
  result->unroll = unroll;
  result->own_variables = std::ranges::count(list, typed::Statement::Kind::Declare, &typed::Statement::kind);
  for (const auto& entry : body_->loops.back()) result->assigned.push_back(entry.second);
  body_->loops.pop_back();
  body_->instance->function.effects |= typed::kLoops;
  list.push_back(result);
  out.push_back(block(std::move(list), range));
}

void Checker::static_for(const syntax::Loop& node, SourceRange range, Statements& out) {
  const std::size_t failures = reporter_.failures();
  scopes_->open();
  body_->enclosures.push_back(Enclosure::StaticFor);
  bool is_sound = declare_counters(node, range);
  while (is_sound) {
    const std::size_t mark = build_.mark();
    const Node test = node.condition != nullptr ? condition(*node.condition) : build_.constant(&typed::kBool, 1, range);
    const std::optional<std::int64_t> goes_on = build_.integer_constant(test, "the condition of a 'static for'");
    is_sound = goes_on.has_value();
    if (goes_on != 1) break;
    add_cost(1, range);
    const typed::Statement* body = scoped(*node.body);
    if (body != &nothing_) out.push_back(body);
    if (body->always_returns) break;
    // After a mistake, later iterations would only repeat it.
    is_sound = reporter_.failures() == failures && reporter_.missing.empty() &&
               (node.step == nullptr || step_counters(*node.step));
    if (is_sound && body == &nothing_) build_.release(mark);
  }
  body_->has_gap |= !is_sound;
  body_->enclosures.pop_back();
  scopes_->close();
}

bool Checker::declare_counters(const syntax::Loop& node, SourceRange range) {
  const auto* init = node.init != nullptr ? std::get_if<const syntax::Declaration*>(&node.init->node) : nullptr;
  if (init == nullptr || (*init)->declarators.empty()) {
    const bool is_reported = node.init != nullptr && std::holds_alternative<syntax::Invalid>(node.init->node);
    if (!is_reported) reporter_.report(typed::kStaticForCounter, range);
    return false;
  }
  const Qualified base = base_type((*init)->base);
  for (const syntax::InitDeclarator& entry : (*init)->declarators) {
    const bool is_deduced = base.type == nullptr && entry.initializer != nullptr;
    const Qualified type = is_deduced ? deduce(entry.declarator, value(*entry.initializer)) : base;
    const Node start = initializer(entry, declared(type, (*init)->base, entry.declarator, Role::Local));
    if (start->is_error()) return false;
    if (!start->is_constant()) {
      reporter_.report(typed::kNotConstant, start->range, "the start of a 'static for'");
      return false;
    }
    const syntax::Name& name = entry.declarator.name;
    declare({.name = name.text, .range = name.range, .value = *start, .is_counter = true});
  }
  return true;
}

bool Checker::step_counters(const syntax::Expression& step) {
  const std::vector<Symbol*> counters = scopes_->innermost();
  for (Symbol* counter : counters) counter->is_stepping = true;
  const Node result = expression(step);
  for (Symbol* counter : counters) counter->is_stepping = false;
  if (!result->is_constant() && !result->is_error()) {
    reporter_.report(typed::kNotConstant, step.range, "the step of a 'static for'");
  }
  return result->is_constant();
}

}  // namespace tilec::check
