#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>

#include "frontend/check/checker.h"
#include "frontend/check/habits.h"

namespace tilec::check {

namespace {

/// The variable or load that a chain of members and subscripts starts from.
Node root_of(Node target) {
  while (target->kind == Kind::Member || target->kind == Kind::Slice || target->kind == Kind::Index) {
    target = target->operands[0];
  }
  return target;
}

/// A `const` member on the way from `target` to its root; or null.
const typed::Member* const_member_in(Node target) {
  for (const Node root = root_of(target); target != root; target = target->operands[0]) {
    if (target->kind != Kind::Member) continue;
    const auto member =
        std::ranges::lower_bound(target->operands[0]->type->members, static_cast<std::size_t>(target->attributes[0]),
                                 {}, &typed::Member::first_leaf);
    if (member->is_const) return &*member;
  }
  return nullptr;
}

std::string_view root_name(const syntax::Expression* source) {
  while (true) {
    if (const auto* identifier = std::get_if<syntax::Identifier>(&source->node)) return identifier->name;
    const auto* subscript = std::get_if<syntax::Subscript>(&source->node);
    const auto* member = std::get_if<syntax::Member>(&source->node);
    if (subscript == nullptr && member == nullptr) return "";
    source = subscript != nullptr ? subscript->operand : member->operand;
  }
}

}  // namespace

Node Checker::assign(const syntax::Expression& source, std::optional<syntax::BinaryOperator> op, Node right,
                     SourceRange at, SourceRange range, bool gives_old_value) {
  if (const auto* name = std::get_if<syntax::Identifier>(&source.node)) {
    Symbol* symbol = find(name->name);
    if (symbol != nullptr && symbol->is_stepping) {
      const Node old = build_.copy(symbol->value, source.range);
      const Node next = assign_counter(*symbol, op ? build_.binary(*op, old, right, at) : right);
      return gives_old_value && next->is_constant() ? old : next;
    }
    if (symbol == nullptr && !op && scopes_->depth() > 0) {
      auto report = report_undeclared(name->name, source.range);
      if (!advice_on_name(name->name)) report.note(typed::kHintDeclare, name->name);
      declare({.name = name->name, .is_guess = true});
      return build_.error(range);
    }
  }
  const Node target = value(source);
  if (!check_target(target, source) || right->is_error()) return build_.error(range);

  // Where the order of evaluation cannot show, `x += y` is `x = x + y`, which leaves lowering one form to match.
  if (op && target->kind == Kind::Variable && (right->effects & typed::kAssigns) == 0) {
    right = build_.binary(*std::exchange(op, std::nullopt), target, right, at);
  }
  Nodes operands = {right, target};
  if (op) {
    const Node old = build_.make(Kind::OldValue, target->type, target->shape, target->range);
    Expression* side = build_.make(Kind::RightSide, right->type, right->shape, right->range);
    side->definition = right;
    const Node next = build_.binary(*op, old, right->is_constant() ? right : side, at);
    operands.push_back(build_.coerce(next, target->type, target->shape));
  } else {
    operands[0] = build_.coerce(right, target->type, target->shape);
  }
  Expression* node = build_.make(Kind::Assign, target->type, target->shape, range, std::move(operands));
  node->gives_old_value = gives_old_value;
  if (const Node root = root_of(target); root->kind == Kind::Variable) {
    note_assignment(*root->variable);
    node->effects |= typed::kAssigns;
  }
  return node;
}

Node Checker::assign_counter(Symbol& counter, Node next) {
  next = build_.coerce(next, counter.value.type, {});
  if (next->is_constant()) counter.value = *next;
  return next;
}

bool Checker::check_target(Node target, const syntax::Expression& source) {
  if (target->is_error()) return false;
  if (target->kind == Kind::Load) {
    const Type& pointer = *target->operands.back()->type;
    if (pointer.access == typed::Access::Mutable) return true;
    reporter_.report(typed::kStoreThroughConst, source.range, typed::spelling(pointer));
    return false;
  }
  if (const typed::Member* member = const_member_in(target)) {
    reporter_.report(typed::kAssignToConstant, source.range, member->name, "a 'const' member");
    return false;
  }
  const Node root = root_of(target);
  if (root->kind == Kind::Variable && !root->variable->is_const) return true;

  const std::string_view name = root_name(&source);
  const Symbol* symbol = name.empty() ? nullptr : find(name);
  if (symbol == nullptr || root->kind != symbol->value.kind) {
    reporter_.report(typed::kNotAssignable, source.range, reporter_.quote(source.range));
    return false;
  }
  const std::string_view what = symbol->is_metaparameter ? "a metaparameter"
                                : symbol->is_counter     ? "the counter of a 'static for'"
                                                         : "constant";
  auto report = reporter_.report(typed::kAssignToConstant, source.range, name, what);
  if (symbol->range.begin.valid() && !reporter_.sources().is_library(symbol->range.begin)) {
    report.note_at(typed::kDeclaredHere, symbol->range, name);
  }
  return false;
}

void Checker::note_assignment(typed::Variable& variable) {
  variable.is_assigned = true;
  for (std::size_t depth = variable.loop_depth; depth < body_->loops.size(); ++depth) {
    ++body_->loops[depth].try_emplace(variable.index, typed::Statement::Assigned{&variable, 0}).first->second.count;
  }
}

}  // namespace tilec::check
