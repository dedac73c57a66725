#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "analysis/remap.h"
#include "analysis/transfer.h"

namespace tilec::analysis {
namespace {

using ir::Opcode;

/// Settling cuts a run of this length to its axis.
constexpr std::int64_t kWholeAxis = std::int64_t{1} << 40;
constexpr std::int64_t kMostProgramsOnFirstAxis = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kMostProgramsOnOtherAxes = 65535;

/// What holds of each element on its own, for a value of another shape.
Facts elements_of(const Facts& source, const ir::Type& type) {
  Facts facts = Facts::unknown(type);
  facts.bounds = source.bounds;
  facts.low = source.low;
  return facts;
}

Facts constant_facts(const ir::Op& op) {
  const ir::Type& type = op.result()->type;
  if (ir::is_float(type.element)) return Facts::unknown(type);
  const auto bits = op.attribute_as<std::uint64_t>("bits");
  return Facts::constant(type, sign_extend(bits, std::max(ir::bit_width(type.element), 2)));
}

Facts range_facts(const ir::Op& op) {
  const ir::Type& type = op.result()->type;
  const std::int64_t start = sign_extend(op.attribute_as<std::uint64_t>("start"), 32);
  Facts facts = Facts::unknown(type);
  if (start + type.size() - 1 <= facts.bounds.most) facts.bounds = {start, start + type.size() - 1};
  facts.axes[0].run = {kWholeAxis, 1, LowBits::of(start, 64)};
  return facts;
}

Facts grid_facts(const ir::Op& op) {
  const std::int64_t most = op.attribute("axis") == 0 ? kMostProgramsOnFirstAxis : kMostProgramsOnOtherAxes;
  return {op.opcode == Opcode::ProgramId ? Bounds{0, most - 1} : Bounds{1, most}};
}

Facts pack_facts(const ir::Type& type, OperandFacts operands) {
  Facts any = *operands[0];
  for (const Facts* operand : operands) any = either(any, *operand, type.element);
  return elements_of(any, type);
}

Facts broadcast_facts(const ir::Type& type, const ir::Shape& from, const Facts& source) {
  Facts facts = elements_of(source, type);
  for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
    const bool stretches = from.empty() || from[axis] == 1;
    facts.axes[axis] = stretches ? AxisFact{.run = {kWholeAxis}} : source.axes[axis];
  }
  return facts;
}

/// An axis takes over the runs of the source's axis that has the same stride, as far as they fit both extents.
Facts reshape_facts(const ir::Type& type, const ir::Shape& from, const Facts& source) {
  Facts facts = elements_of(source, type);
  std::int64_t stride = 1;
  std::int64_t source_stride = 1;
  int source_axis = static_cast<int>(from.size()) - 1;
  for (int axis = type.rank() - 1; axis >= 0; stride *= type.shape[axis--]) {
    while (source_axis >= 0 && (source_stride < stride || from[source_axis] == 1)) source_stride *= from[source_axis--];
    if (source_axis < 0 || source_stride != stride) continue;
    const std::int64_t extents = type.shape[axis] | from[source_axis];
    const std::int64_t limit = type.shape[axis] == from[source_axis] ? kWholeAxis : extents & -extents;
    facts.axes[axis] = {source.axes[source_axis].run.split(limit), source.axes[source_axis].licensed.split(limit)};
  }
  return facts;
}

Facts transpose_facts(const ir::Op& op, const Facts& source) {
  Facts facts = source;
  for (std::size_t axis = 0; const std::int64_t from : op.attribute_list()) facts.axes[axis++] = source.axes[from];
  return facts;
}

Facts remap_facts(const ir::Op& op, const Facts& source) {
  const Remap remap = Remap::of(op);
  const ir::Type& type = op.result()->type;
  if (!remap.stays_within(type.shape[remap.axis], op.operands[0]->type.shape[remap.axis])) return Facts::unknown(type);

  Facts facts = elements_of(source, type);
  for (int axis = 0; axis < type.rank(); ++axis) facts.axes[axis].run = source.axes[axis].run;
  const auto whole = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(type.shape[remap.axis])));
  const Run positions{whole, remap.step, LowBits::of(remap.start, 64)};
  Run& run = facts.axes[remap.axis].run;
  if (remap.divisor != 1) {
    run = {positions.length_within_block(std::countr_zero(static_cast<std::uint64_t>(remap.divisor)))};
    return facts;
  }
  const int group_bits = std::countr_zero(static_cast<std::uint64_t>(run.length));
  const Run inside = positions.split(positions.length_within_block(group_bits));
  LowBits skipped = inside.start.cut(group_bits);
  if (skipped.count == group_bits) skipped.count = 64;
  const std::uint64_t step = static_cast<std::uint64_t>(run.step) * static_cast<std::uint64_t>(inside.step);
  run = {inside.length, static_cast<std::int64_t>(step), run.start + skipped * LowBits::of(run.step, 64)};
  return facts;
}

Facts unsettled_facts(const ir::Op& op, OperandFacts operands) {
  const ir::Type& type = op.result()->type;
  switch (op.opcode) {
    case Opcode::Constant:
      return constant_facts(op);
    case Opcode::Range:
      return range_facts(op);
    case Opcode::ProgramId:
    case Opcode::NumPrograms:
      return grid_facts(op);
    case Opcode::Pack:
      return pack_facts(type, operands);
    case Opcode::Broadcast:
      return broadcast_facts(type, op.operands[0]->type.shape, *operands[0]);
    case Opcode::Reshape:
      return reshape_facts(type, op.operands[0]->type.shape, *operands[0]);
    case Opcode::Transpose:
      return transpose_facts(op, *operands[0]);
    case Opcode::Remap:
      return remap_facts(op, *operands[0]);
    case Opcode::Load:
      return constancy_facts(type, operands);
    default:
      return Facts::unknown(type);
  }
}

}  // namespace

Facts special_facts(const ir::Op& op, OperandFacts operands) {
  Facts facts = unsettled_facts(op, operands);
  facts.settle(op.result()->type);
  return facts;
}

}  // namespace tilec::analysis
