#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "frontend/lower/lowerer.h"

namespace tilec::lower {

namespace {

// An `else if`, or the code after an early exit, goes inside the `if` before it only so far: that shows analyses the
// most, but a flat chain of thousands must not nest.
constexpr int kMaxChainedDepth = 12;

using StatementKind = Statement::Kind;

}  // namespace

void Lowerer::statement(const Statement& node) {
  count_work(1, node.range);
  switch (node.kind) {
    case StatementKind::Block: {
      const std::size_t first_slot = slots_.size();
      statements(node.children);
      slots_.pop_to(first_slot);
      break;
    }
    case StatementKind::Declare: {
      Values value = expression(*node.expressions[0]);
      locate(node.range);
      const std::size_t slot = frame_->variables[node.variable->index] = declare(*node.variable);
      store(slot, std::move(value));
      break;
    }
    case StatementKind::Evaluate:
      expression(*node.expressions[0]);
      break;
    case StatementKind::If:
      if_chain(node, 0);
      break;
    case StatementKind::Masked:
      masks_.push(expression(*node.expressions[0])[0], *node.expressions[0]);
      statement(*node.children[0]);
      masks_.pop();
      break;
    case StatementKind::Loop:
      loop(node);
      break;
    case StatementKind::Break:
    case StatementKind::Continue:
    case StatementKind::Return:
      leave(node);
      break;
  }
}

void Lowerer::statements(std::span<const Statement* const> list) {
  const auto take_through_exit = [&] {
    const auto exit = std::ranges::find_if(list, [](const Statement* node) { return node->exits != 0; });
    const auto taken = list.first(exit - list.begin() + (exit != list.end() ? 1 : 0));
    list = list.subspan(taken.size());
    return taken;
  };
  for (const Statement* node : take_through_exit()) statement(*node);
  while (!list.empty()) {
    Value* skipping = read(frame_->skipping)[0];
    if (is_constant(skipping, true)) return;
    const bool nests = region_depth_ < kMaxChainedDepth && !is_constant(skipping, false);
    const auto guarded = nests ? std::exchange(list, {}) : take_through_exit();
    locate(guarded[0]->range);
    const Action run = [&] {
      set_flag(frame_->skipping, false);
      statements(guarded);
      return Values{};
    };
    const Action skip = [&] {
      set_flag(frame_->skipping, true);
      return Values{};
    };
    if (is_constant(skipping, false)) {
      run();
    } else {
      branch(emit_.negate(skipping), {}, run, skip, !list.empty());
    }
  }
}

void Lowerer::leave(const Statement& node) {
  if (!node.expressions.empty()) {
    Values value = expression(*node.expressions[0]);
    locate(node.range);
    store(frame_->result, std::move(value));
  }
  set_flag(frame_->skipping, true);
  if (frame_->loops.empty() || node.kind == StatementKind::Continue) return;
  set_flag(frame_->loops.back().stopped, true);
  if (node.kind == StatementKind::Return) set_flag(frame_->loops.back().returned, true);
}

void Lowerer::if_chain(const Statement& node, std::size_t first) {
  const std::size_t count = node.expressions.size();
  if (first == count) {
    if (first < node.children.size()) statement(*node.children[first]);
    return;
  }
  if (first + 1 < count && region_depth_ + static_cast<int>(count - first) > kMaxChainedDepth)
    return long_if_chain(node, first);
  Value* condition = expression(*node.expressions[first])[0];
  locate(node.expressions[first]->range);
  const Action taken = [&] {
    statement(*node.children[first]);
    return Values{};
  };
  const Action rest = [&] {
    if_chain(node, first + 1);
    return Values{};
  };
  branch(condition, {}, taken, rest);
}

// First the number of the arm to take, then a search for it, whose depth is the logarithm of the chain's length.
void Lowerer::long_if_chain(const Statement& node, std::size_t first) {
  Values outcomes;
  Value* is_decided = truth(false);
  for (const Expression* test : std::span(node.expressions).subspan(first)) {
    const Action evaluate = [&] { return expression(*test); };
    const Action skip = [&] { return Values{truth(false)}; };
    locate(test->range);
    const bool runs_anyway = outcomes.empty() || test->is_cheap();
    outcomes.push_back(runs_anyway ? evaluate()[0] : branch(emit_.negate(is_decided), {}, evaluate, skip)[0]);
    is_decided = emit_.either(is_decided, outcomes.back());
  }
  const auto number = [&](std::size_t k) {
    return emit_.constant(ir::Element::I32, static_cast<std::int64_t>(first + k));
  };
  Value* taken = number(outcomes.size());
  for (std::size_t k = outcomes.size(); k-- > 0;) taken = emit_.choose(outcomes[k], number(k), taken);
  search_arms(node, taken, first, node.expressions.size() + 1);
}

void Lowerer::search_arms(const Statement& node, Value* taken, std::size_t first, std::size_t limit) {
  if (limit - first == 1) {
    if (first < node.children.size()) statement(*node.children[first]);
    return;
  }
  const std::size_t middle = (first + limit) / 2;
  const auto among = [&](std::size_t from, std::size_t to) -> Action {
    return [this, &node, taken, from, to] {
      search_arms(node, taken, from, to);
      return Values{};
    };
  };
  branch(emit_.apply(Opcode::Slt, taken, static_cast<std::int64_t>(middle)), {}, among(first, middle),
         among(middle, limit));
}

Value* Lowerer::unless(std::size_t flag, const Action& action) {
  Value* is_set = read(flag)[0];
  if (is_constant(is_set, false)) return action()[0];
  return branch(emit_.negate(is_set), {}, action, [&] { return Values{truth(false)}; })[0];
}

Lowerer::Arm Lowerer::arm(const Action& action, bool keeps_new_slots) {
  Arm result;
  const Slots::Mark mark = slots_.mark();
  result.result = within(result.region, action);
  result.changes = slots_.undo(mark, keeps_new_slots);
  return result;
}

Values Lowerer::branch(Value* condition, const Shape& shape, const Action& then_action, const Action& else_action,
                       bool keeps_new_slots) {
  std::array<Arm, 2> arms = {arm(then_action, keeps_new_slots), arm(else_action)};
  const std::size_t result_count = arms[0].result.size();
  std::vector<Shape> shapes(result_count, shape);

  // What either arm wrote is merged as further results.
  for (std::size_t side = 0; side < 2; ++side) {
    for (const auto& change : arms[side].changes)
      arms[1 - side].changes.try_emplace(change.first, slots_[change.first].value);
  }
  count_work(arms[0].changes.size(), range_);
  for (Arm& each : arms) {
    for (auto& [slot, value] : each.changes) {
      if (value.empty()) value = Emitter(each.region, emit_.location).zeros(*slots_[slot].type);
      each.result.insert(each.result.end(), value.begin(), value.end());
      if (&each == arms.data()) shapes.insert(shapes.end(), value.size(), slots_[slot].shape);
    }
  }
  Values merged = merge(condition, arms, shapes);
  auto next = merged.begin() + static_cast<std::ptrdiff_t>(result_count);
  for (const auto& [slot, value] : arms[0].changes) {
    bind(slot, Values(next, next + std::ssize(value)));
    next += std::ssize(value);
  }
  merged.resize(result_count);
  return merged;
}

Values Lowerer::merge(Value* condition, std::span<Arm, 2> arms, const std::vector<Shape>& shapes) {
  Values merged(shapes.size());
  std::vector<std::size_t> yielded;
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    Value* a = arms[0].result[k];
    Value* b = arms[1].result[k];
    const bool are_flags = a->type.element == ir::Element::Bool && ir::constant_bits(a) && ir::constant_bits(b);
    if (a == b) {
      merged[k] = a;
    } else if (are_flags && is_constant(a, true) == is_constant(b, true)) {
      merged[k] = truth(is_constant(a, true));
    } else if (are_flags) {
      merged[k] = is_constant(a, true) ? condition : emit_.negate(condition);
    } else {
      yielded.push_back(k);
      for (Arm& each : arms)
        each.region.yields.push_back(Emitter(each.region, emit_.location).stretch(each.result[k], shapes[k]));
    }
  }
  if (yielded.empty() && arms[0].region.ops.empty() && arms[1].region.ops.empty()) return merged;
  ir::Op& op = emit_.add(Opcode::If, {condition}, ir::types_of(arms[0].region.yields));
  for (Arm& each : arms) op.regions.push_back(std::move(each.region));
  for (std::size_t k = 0; k < yielded.size(); ++k) merged[yielded[k]] = op.result(k);
  return merged;
}

}  // namespace tilec::lower
