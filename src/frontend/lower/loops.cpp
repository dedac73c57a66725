#include <algorithm>
#include <cstddef>
#include <utility>

#include "frontend/lower/lowerer.h"

namespace tilec::lower {

namespace {

using ir::LoopTest;

/// For `counter OPCODE limit`, or with `is_reversed` for `limit OPCODE counter`.
std::optional<LoopTest> loop_test(Opcode opcode, bool is_reversed) {
  switch (opcode) {
    case Opcode::Slt:
      return is_reversed ? LoopTest::Sgt : LoopTest::Slt;
    case Opcode::Sle:
      return is_reversed ? LoopTest::Sge : LoopTest::Sle;
    case Opcode::Ult:
      return is_reversed ? LoopTest::Ugt : LoopTest::Ult;
    case Opcode::Ule:
      return is_reversed ? LoopTest::Uge : LoopTest::Ule;
    case Opcode::Ne:
      return LoopTest::Ne;
    default:
      return std::nullopt;
  }
}

bool names(const Expression& node, const typed::Variable* variable) {
  return node.kind == Kind::Variable && node.variable == variable;
}

/// The right side of the assignment to `variable` among the operands of a step's commas; or null.
const Expression* next_value_of(const typed::Variable* variable, const Expression* step) {
  while (true) {
    const Expression& last = step->kind == Kind::Sequence ? *step->operands[1] : *step;
    if (last.kind == Kind::Assign && last.operands.size() == 2 && names(*last.operands[1], variable))
      return last.operands[0];
    if (step->kind != Kind::Sequence) return nullptr;
    step = step->operands[0];
  }
}

/// What `next` adds to or subtracts from `variable`; null if it does neither.
const Expression* amount_in(const Expression* next, const typed::Variable* variable) {
  if (next == nullptr || next->kind != Kind::Elementwise) return nullptr;
  if (next->opcode != Opcode::Add && next->opcode != Opcode::Sub) return nullptr;
  if (names(*next->operands[0], variable)) return next->operands[1];
  return next->opcode == Opcode::Add && names(*next->operands[1], variable) ? next->operands[0] : nullptr;
}

}  // namespace

bool Lowerer::is_invariant(const Expression& root, const std::vector<std::size_t>& carried) {
  if ((root.effects & (typed::kTouchesMemory | typed::kAssigns | typed::kReports | typed::kLoops)) != 0) return false;
  for (std::vector<const Expression*> pending = {&root}; !pending.empty();) {
    const Expression& node = *pending.back();
    pending.pop_back();
    if (node.kind == Kind::Variable && std::ranges::binary_search(carried, frame_->variables[node.variable->index]))
      return false;
    pending.insert(pending.end(), node.operands.begin(), node.operands.end());
  }
  return true;
}

int Lowerer::count_assignments(const Statement& node, std::size_t slot) {
  int count = 0;
  for (const Statement::Assigned& assigned : node.assigned) {
    if (frame_->variables[assigned.variable->index] == slot) count += assigned.count;
  }
  return count;
}

std::optional<Lowerer::Counter> Lowerer::find_counter(const Statement& node, const std::vector<std::size_t>& carried) {
  const Expression& test = *node.expressions[0];
  const bool ends_early = (node.children[0]->exits & ~typed::kContinues) != 0;
  if (ends_early || node.expressions.size() < 2 || test.kind != Kind::Elementwise || test.operands.size() != 2)
    return std::nullopt;
  for (std::size_t side = 0; side < 2; ++side) {
    const Expression& counter = *test.operands[side];
    const Expression& limit = *test.operands[1 - side];
    const std::optional<LoopTest> kind = loop_test(test.opcode, (side == 1) != test.is_swapped);
    if (!kind || counter.kind != Kind::Variable || !counter.type->is_integer()) continue;
    const std::size_t slot = frame_->variables[counter.variable->index];
    const Expression* next = next_value_of(counter.variable, node.expressions[1]);
    const Expression* amount = amount_in(next, counter.variable);
    if (amount != nullptr && count_assignments(node, slot) == 1 && is_invariant(limit, carried) &&
        is_invariant(*amount, carried)) {
      return Counter{slot, *kind, &limit, amount, next->opcode == Opcode::Sub};
    }
  }
  return std::nullopt;
}

Values Lowerer::carried_values(const std::vector<std::size_t>& carried) {
  Values values;
  for (const std::size_t slot : carried) {
    for (Value* leaf : read(slot)) values.push_back(emit_.stretch(leaf, slots_[slot].shape));
  }
  count_work(values.size(), range_);
  return values;
}

void Lowerer::set_carried(const std::vector<std::size_t>& carried, std::span<Value* const> values) {
  for (const std::size_t slot : carried) {
    const auto leaves = values.first(slots_[slot].type->leaf_count());
    bind(slot, {leaves.begin(), leaves.end()});
    values = values.subspan(leaves.size());
  }
}

ir::Region Lowerer::loop_region(const std::vector<std::size_t>& carried, const std::vector<ir::Type>& types,
                                const Action& action, std::optional<std::size_t> counter) {
  Arm inside = arm([&] {
    ir::Region& region = emit_.region();
    Value* count = counter ? region.add_argument({slots_[*counter].type->element}) : nullptr;
    Values arguments;
    for (const ir::Type& type : types) arguments.push_back(region.add_argument(type));
    set_carried(carried, arguments);
    if (counter) bind(*counter, {assume(slots_[*counter], count)});
    Values yields = action ? action() : Values{};
    const Values next = carried_values(carried);
    yields.insert(yields.end(), next.begin(), next.end());
    return yields;
  });
  inside.region.yields = std::move(inside.result);
  return std::move(inside.region);
}

void Lowerer::iterate(const Statement& node) {
  statement(*node.children[0]);
  if (node.children[0]->exits != 0) set_flag(frame_->skipping, false);
  if (node.expressions.size() < 2) return;
  const Action step = [&] {
    expression(*node.expressions[1]);
    return Values{};
  };
  const Values& stopped = slots_[frame_->loops.back().stopped].value;
  stopped.empty() ? step() : branch(emit_.negate(stopped[0]), {}, step, {});
}

void Lowerer::counted_loop(const Statement& node, const Counter& counter, const std::vector<std::size_t>& carried) {
  Value* start = read(counter.slot)[0];
  Value* limit = expression(*counter.limit)[0];
  Value* step = expression(*counter.step)[0];
  locate(node.range);
  if (counter.steps_down) {
    const ir::Element element = step->type.element;
    const std::optional<std::uint64_t> bits = ir::constant_bits(step);
    step = bits ? emit_.constant(element, static_cast<std::int64_t>(0 - *bits))
                : emit_.apply(Opcode::Sub, {emit_.constant(element, 0), step});
  }
  Values operands = carried_values(carried);
  const std::vector<ir::Type> types = ir::types_of(operands);
  const Action body = [&] {
    iterate(node);
    return Values{};
  };
  ir::Region region = loop_region(carried, types, body, counter.slot);
  operands.insert(operands.begin(), {start, limit, step});
  ir::Op& op =
      emit_.add(Opcode::For, std::move(operands), types, {static_cast<std::int64_t>(counter.test), node.unroll});
  op.regions.push_back(std::move(region));
  set_carried(carried, op.result_values());
}

void Lowerer::general_loop(const Statement& node, std::vector<std::size_t> carried) {
  const LoopExits exits = frame_->loops.back();
  if ((node.children[0]->exits & ~typed::kContinues) != 0) carried.push_back(exits.stopped);
  if (node.exits != 0) carried.insert(carried.end(), {exits.returned, frame_->result});
  Values operands = carried_values(carried);
  const std::vector<ir::Type> types = ir::types_of(operands);
  const Action body = [&] {
    // Control gets here only while these are false.
    slots_.write(exits.stopped, {});
    slots_.write(exits.returned, {});
    iterate(node);
    return Values{};
  };
  const Action test = [&] {
    if (node.tests_last) body();
    return Values{unless(exits.stopped, [&] { return expression(*node.expressions[0]); })};
  };
  ir::Region first = loop_region(carried, types, test);
  ir::Region second = loop_region(carried, types, node.tests_last ? Action{} : body);
  ir::Op& op = emit_.add(Opcode::While, std::move(operands), types);
  op.regions.push_back(std::move(first));
  op.regions.push_back(std::move(second));
  set_carried(carried, op.result_values());
}

void Lowerer::loop(const Statement& node) {
  locate(node.range);
  std::vector<std::size_t> carried;
  for (const Statement::Assigned& assigned : node.assigned)
    carried.push_back(frame_->variables[assigned.variable->index]);
  // Two references may name one variable.
  std::ranges::sort(carried);
  carried.erase(std::unique(carried.begin(), carried.end()), carried.end());

  const std::size_t first_slot = slots_.size();
  frame_->loops.push_back({slots_.push({}), slots_.push({})});
  if (const std::optional<Counter> counter = find_counter(node, carried)) {
    // A counter that outlives the loop is carried too, for its last value.
    if (counter->slot + node.own_variables >= first_slot) std::erase(carried, counter->slot);
    counted_loop(node, *counter, carried);
  } else {
    general_loop(node, std::move(carried));
  }
  const Values returned = slots_[frame_->loops.back().returned].value;
  frame_->loops.pop_back();
  slots_.pop_to(first_slot);
  if (node.exits == 0) return;
  slots_.write(frame_->skipping, returned);
  if (frame_->loops.empty()) return;
  slots_.write(frame_->loops.back().stopped, returned);
  slots_.write(frame_->loops.back().returned, returned);
}

}  // namespace tilec::lower
