#include <algorithm>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"
#include "support/limits.h"

namespace tilec::check {

namespace {

using StatementKind = typed::Statement::Kind;

bool always_returns(const std::vector<const typed::Statement*>& list) {
  return !list.empty() && list.back()->always_returns;
}

}  // namespace

void Checker::statement(const syntax::Statement& source, Statements& out) {
  const Level level(*this, source.range);
  build_.count_step(source.range);
  ++body_->statement_depth;
  const auto& node = source.node;
  if (const auto* simple = std::get_if<syntax::ExpressionStatement>(&node)) {
    Node result = expression(*simple->expression);
    if (result->type != &typed::kVoid) result = build_.require_value(result);
    if (!result->is_error()) out.push_back(new_statement(StatementKind::Evaluate, source.range, {result}));
  } else if (const auto* names = std::get_if<const syntax::Declaration*>(&node)) {
    declaration(**names, out);
  } else if (std::holds_alternative<syntax::Block>(node)) {
    if (const typed::Statement* inner = scoped(source); inner != &nothing_) out.push_back(inner);
  } else if (const auto* choice = std::get_if<syntax::If>(&node)) {
    if_statement(*choice, source.range, out);
  } else if (const auto* masked = std::get_if<syntax::Masked>(&node)) {
    masked_statement(*masked, source.range, out);
  } else if (const auto* repeat = std::get_if<syntax::Loop>(&node)) {
    repeat->kind == syntax::Loop::Kind::StaticFor ? static_for(*repeat, source.range, out)
                                                  : loop(*repeat, source.range, out);
  } else if (const auto* exit = std::get_if<syntax::Return>(&node)) {
    return_statement(*exit, source.range, out);
  } else if (std::holds_alternative<syntax::Break>(node)) {
    jump(StatementKind::Break, source.range, out);
  } else if (std::holds_alternative<syntax::Continue>(node)) {
    jump(StatementKind::Continue, source.range, out);
  } else if (const auto* assertion = std::get_if<syntax::StaticAssert>(&node)) {
    static_assertion(*assertion, source.range);
  } else if (const auto* invalid = std::get_if<syntax::Invalid>(&node)) {
    declare_guesses(*invalid);
    body_->has_gap = true;
  }
  --body_->statement_depth;
}

void Checker::statements(std::span<const syntax::Statement* const> list, Statements& out) {
  const std::size_t failures = reporter_.failures();
  for (const syntax::Statement* source : list) {
    statement(*source, out);
    // To the user, all that the library finds wrong with a call is one mistake.
    if (always_returns(out) || (scopes_->is_library && reporter_.failures() != failures)) return;
  }
}

const typed::Statement* Checker::scoped(const syntax::Statement& source) {
  Statements list;
  scopes_->open();
  if (const auto* inner = std::get_if<syntax::Block>(&source.node)) {
    statements(inner->statements, list);
  } else {
    statement(source, list);
  }
  scopes_->close();
  return block(std::move(list), source.range);
}

const typed::Statement* Checker::block(Statements list, SourceRange range) {
  if (list.empty()) return &nothing_;
  if (list.size() == 1 && list[0]->kind != StatementKind::Declare) return list[0];
  const bool returns = always_returns(list);
  typed::Statement* result = new_statement(StatementKind::Block, range, {}, std::move(list));
  result->always_returns = returns;
  return result;
}

typed::Statement* Checker::new_statement(StatementKind kind, SourceRange range, Nodes expressions,
                                         Statements children) {
  typed::Statement& result = statements_.emplace_back();
  for (const Node node : expressions) absorb(node);
  for (const typed::Statement* child : children) result.exits |= child->exits;
  result.kind = kind;
  result.range = range;
  result.expressions = std::move(expressions);
  result.children = std::move(children);
  return &result;
}

void Checker::absorb(Node node) {
  typed::Function& function = body_->instance->function;
  const bool is_obstacle = (node->effects & (typed::kTouchesMemory | typed::kUsesTiles)) != 0;
  if (is_obstacle && function.first_obstacle == nullptr) function.first_obstacle = node;
  function.effects |= node->effects;
  function.depth = std::max(function.depth, body_->statement_depth + node->depth);
  if (function.depth > kMaxDepth) reporter_.halt(typed::kNestsTooDeeply, node->range, support::kMaxNesting);
  add_cost(node->cost, node->range);
}

void Checker::add_cost(std::int64_t cost, SourceRange range) {
  std::int64_t& total = body_->instance->function.cost;
  total += cost;
  if (total > support::kMaxOperations) reporter_.halt(typed::kTooManyOperations, range, support::kMaxOperations);
}

Node Checker::condition(const syntax::Expression& source) {
  const Node node = build_.to_bool(expression(source));
  if (node->is_error() || ir::element_count(node->shape) == 1) return build_.fit(node, {});
  reporter_.report(typed::kTileCondition, source.range, typed::describe(node->shape)).note(typed::kHintMask);
  return build_.error(source.range);
}

bool Checker::may_drop_code() const {
  return body_->is_generic || !reporter_.missing.empty() ||
         std::ranges::count(body_->enclosures, Enclosure::StaticFor) > 0;
}

void Checker::if_statement(const syntax::If& node, SourceRange range, Statements& out) {
  Nodes conditions;
  Statements arms;
  const syntax::Statement* otherwise = node.otherwise;
  for (const syntax::If::Arm& arm : node.arms) {
    Node test = condition(*arm.condition);
    if (test->is_error() && may_drop_code()) {
      body_->has_gap = true;
      otherwise = nullptr;
      break;
    }
    if (test->is_constant() && test->bits != 0) {
      otherwise = arm.body;
      break;
    }
    if (test->is_constant()) continue;
    conditions.push_back(test->is_error() ? build_.make(Kind::Zero, &typed::kBool, {}, range) : test);
    arms.push_back(scoped(*arm.body));
  }
  if (otherwise != nullptr) arms.push_back(scoped(*otherwise));
  if (conditions.empty()) {
    if (!arms.empty() && arms[0] != &nothing_) out.push_back(arms[0]);
    return;
  }
  typed::Statement* result = new_statement(StatementKind::If, range, std::move(conditions), std::move(arms));
  result->always_returns =
      otherwise != nullptr && std::ranges::all_of(result->children, &typed::Statement::always_returns);
  out.push_back(result);
}

void Checker::masked_statement(const syntax::Masked& node, SourceRange range, Statements& out) {
  Node mask = build_.to_bool(expression(*node.mask));
  if ((mask->is_constant() && mask->bits == 0) || (mask->is_error() && may_drop_code())) return;
  const MaskShape outer = body_->mask;
  body_->mask.add(mask->shape);
  body_->enclosures.push_back(Enclosure::Masked);
  const typed::Statement* body = scoped(*node.body);
  body_->enclosures.pop_back();
  body_->mask = outer;
  if (mask->is_error()) return;
  if (mask->is_constant()) {
    out.push_back(body);
  } else {
    out.push_back(new_statement(mask->is_scalar() ? StatementKind::If : StatementKind::Masked, range, {mask}, {body}));
  }
}

void Checker::jump(StatementKind kind, SourceRange range, Statements& out) {
  const std::string_view word = kind == StatementKind::Break ? "break" : "continue";
  const auto& enclosures = body_->enclosures;
  if (std::ranges::count(enclosures, Enclosure::Masked) == std::ssize(enclosures)) {
    reporter_.report(typed::kJumpOutsideLoop, range, word);
  } else if (enclosures.back() == Enclosure::Masked) {
    reporter_.report(typed::kJumpOutOfMask, range, word).note(typed::kHintAnyAll);
  } else if (enclosures.back() == Enclosure::StaticFor) {
    reporter_.report(typed::kJumpInStaticFor, range, word);
  } else {
    typed::Statement* result = new_statement(kind, range);
    result->exits = kind == StatementKind::Break ? typed::kBreaks : typed::kContinues;
    out.push_back(result);
  }
}

void Checker::return_statement(const syntax::Return& node, SourceRange range, Statements& out) {
  typed::Function& function = body_->instance->function;
  Node result = node.value != nullptr ? expression(*node.value) : nullptr;
  if (std::ranges::count(body_->enclosures, Enclosure::Masked) > 0) {
    reporter_.report(typed::kJumpOutOfMask, range, "return").note(typed::kHintAnyAll);
    body_->has_gap = true;
    return;
  }
  if (result != nullptr && result->type == &typed::kVoid && function.result == &typed::kVoid) {
    out.push_back(new_statement(StatementKind::Evaluate, range, {std::exchange(result, nullptr)}));
  }
  if (result != nullptr) result = build_.require_value(result);
  if (std::exchange(body_->result_is_pending, false) && result != nullptr) {
    const syntax::Function& source = *body_->syntax;
    const Declared type = declared(deduce(source.declarator, result), source.base, source.declarator, Role::Result);
    function.result = type.type;
    function.result_shape = source.declarator.shape.empty() ? result->shape : type.shape;
    function.result_promise = type.promise;
  }

  if (result == nullptr) {
    if (function.result->is_value()) reporter_.report(typed::kReturnWithoutValue, range, function.name);
  } else if (function.result == &typed::kVoid && !result->is_error()) {
    result = build_.fail(typed::kReturnWithValue, result->range, function.name);
  } else {
    result = build_.coerce(result, function.result, function.result_shape);
  }
  const bool has_value = result != nullptr && !result->is_error();
  typed::Statement* statement = new_statement(StatementKind::Return, range, has_value ? Nodes{result} : Nodes{});
  statement->exits = typed::kReturns;
  statement->always_returns = true;
  out.push_back(statement);
}

}  // namespace tilec::check
