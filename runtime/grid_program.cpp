#include "runtime/grid_program.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "runtime/devices/inline_array.h"
#include "support/error.h"

namespace tilec::runtime {
namespace {

using ir::Opcode;

std::uint64_t cut(std::uint64_t bits, int width) { return bits << (64 - width) >> (64 - width); }

std::int64_t as_signed(std::uint64_t bits, int width) {
  return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

bool divides(Opcode opcode) {
  return opcode == Opcode::SDiv || opcode == Opcode::UDiv || opcode == Opcode::SRem || opcode == Opcode::URem;
}

std::uint64_t reverse_bits(std::uint64_t bits, int width) {
  std::uint64_t reversed = 0;
  for (int bit = 0; bit < width; ++bit) reversed = reversed << 1 | (bits >> bit & 1);
  return reversed;
}

/// The operands are zero-extended from `width`, and a divisor is not zero. The result may have stray high bits.
std::uint64_t compute(Opcode opcode, int width, std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  const std::int64_t signed_a = as_signed(a, width);
  const std::int64_t signed_b = as_signed(b, width);
  // clang-format off
  switch (opcode) {
    case Opcode::Add: return a + b;
    case Opcode::Sub: return a - b;
    case Opcode::Mul: return a * b;
    // The least value over -1 traps on the host.
    case Opcode::SDiv: return signed_b == -1 ? -a : signed_a / signed_b;
    case Opcode::SRem: return signed_b == -1 ? 0 : signed_a % signed_b;
    case Opcode::UDiv: return a / b;
    case Opcode::URem: return a % b;
    case Opcode::Shl: return a << (b % 64);
    case Opcode::AShr: return signed_a >> (b % 64);
    case Opcode::LShr: return a >> (b % 64);
    case Opcode::SMin: return std::min(signed_a, signed_b);
    case Opcode::SMax: return std::max(signed_a, signed_b);
    case Opcode::UMin: return std::min(a, b);
    case Opcode::UMax: return std::max(a, b);
    case Opcode::SMulHigh: return static_cast<std::uint64_t>(__int128_t{signed_a} * signed_b >> width);
    case Opcode::UMulHigh: return static_cast<std::uint64_t>(__uint128_t{a} * b >> width);
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::PopCount: return std::popcount(a);
    case Opcode::Clz: return width - std::bit_width(a);
    case Opcode::Ctz: return std::min(std::countr_zero(a), width);
    case Opcode::BitReverse: return reverse_bits(a, width);
    case Opcode::Eq: return a == b;
    case Opcode::Ne: return a != b;
    case Opcode::Slt: return signed_a < signed_b;
    case Opcode::Sle: return signed_a <= signed_b;
    case Opcode::Ult: return a < b;
    case Opcode::Ule: return a <= b;
    case Opcode::SExt: return signed_a;
    case Opcode::ZExt: case Opcode::Narrow: case Opcode::Bitcast: case Opcode::Assume: return a;
    case Opcode::Select: return a != 0 ? b : c;
    default: support::internal_error("a grid holds an operation that is not on integers");
  }
  // clang-format on
}

}  // namespace

GridProgram::GridProgram(const ir::Region& grid) : argument_count_(static_cast<Slot>(grid.arguments.size())) {
  Slots slots;
  for (const auto& argument : grid.arguments) slots[argument.get()] = slot_count_++;
  append_region(grid, slots);
  for (const ir::Value* extent : grid.yields) results_.push_back(slots.at(extent));
}

void GridProgram::append_region(const ir::Region& region, Slots& slots) {
  for (const auto& op : region.ops) {
    for (const auto& result : op->results) slots[result.get()] = slot_count_++;
    if (op->opcode == Opcode::If) {
      append_conditional(*op, slots);
      continue;
    }
    Step step{.opcode = op->opcode,
              .result_width = ir::bit_width(op->result()->type.element),
              .result = slots.at(op->result())};
    if (op->opcode == Opcode::Constant) {
      step.immediate = static_cast<std::uint64_t>(op->attribute("bits"));
    } else {
      step.width = ir::bit_width(op->operands.at(0)->type.element);
    }
    for (std::size_t i = 0; i < op->operands.size(); ++i) step.operands.at(i) = slots.at(op->operands[i]);
    // An operand that the step lacks must still be a slot with a value.
    std::fill(step.operands.begin() + op->operands.size(), step.operands.end(), step.operands[0]);
    steps_.push_back(step);
  }
}

void GridProgram::append_conditional(const ir::Op& op, Slots& slots) {
  const auto append_arm = [&](const ir::Region& arm) {
    append_region(arm, slots);
    for (std::size_t i = 0; i < arm.yields.size(); ++i) {
      const Slot from = slots.at(arm.yields[i]);
      steps_.push_back({.opcode = Opcode::ZExt, .result = slots.at(op.result(i)), .operands = {from, from, from}});
    }
  };
  const std::size_t branch = steps_.size();
  steps_.push_back({.opcode = Opcode::If, .operands = {slots.at(op.operands[0])}});
  append_arm(op.regions[0]);
  const std::size_t jump = steps_.size();
  steps_.push_back({.opcode = Opcode::Exit});
  steps_[branch].immediate = steps_.size();
  append_arm(op.regions[1]);
  steps_[jump].immediate = steps_.size();
}

std::optional<std::array<std::int64_t, 3>> GridProgram::evaluate(std::span<const std::uint64_t> arguments) const {
  devices::InlineArray<std::uint64_t, 512> slots(slot_count_);
  std::ranges::copy(arguments.first(argument_count_), slots.span().begin());
  for (std::size_t next = 0; next < steps_.size();) {
    const Step& step = steps_[next++];
    const auto [a, b, c] = step.operands;
    if (step.opcode == Opcode::Constant) {
      slots[step.result] = step.immediate;
    } else if (step.opcode == Opcode::If || step.opcode == Opcode::Exit) {
      if (step.opcode == Opcode::Exit || slots[a] == 0) next = step.immediate;
    } else if (divides(step.opcode) && slots[b] == 0) {
      return std::nullopt;
    } else {
      slots[step.result] = cut(compute(step.opcode, step.width, slots[a], slots[b], slots[c]), step.result_width);
    }
  }
  std::array<std::int64_t, 3> extents = {1, 1, 1};
  for (std::size_t axis = 0; axis < results_.size(); ++axis) {
    extents[axis] = static_cast<std::int64_t>(slots[results_[axis]]);
  }
  return extents;
}

}  // namespace tilec::runtime
