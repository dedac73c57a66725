#include "codegen/cpu/expand.h"

#include <cstddef>
#include <cstdint>
#include <optional>

#include "analysis/remap.h"
#include "ir/rewrite.h"
#include "support/error.h"

namespace tilec::codegen::cpu {
namespace {

using ir::Builder;
using ir::Element;
using ir::Op;
using ir::Opcode;
using ir::Value;
using ir::Values;

Value* gather(Builder& builder, Value* tile, Value* index, int axis) {
  return builder.value(Opcode::Gather, {tile, index}, index->type.with_element(tile->type.element), {axis});
}

/// The position along the last axis that each element of a shuffle comes from.
Value* shuffle_source(Builder& builder, const Op& op) {
  Value* amount = op.operands.back();
  const std::int64_t low_bits = op.attribute("width") - 1;
  Value* own = builder.positions(amount->type.shape, amount->type.rank() - 1);
  Value* first = builder.with_constant(Opcode::And, own, ~low_bits);
  const auto unless_after_last = [&](Value* source) {
    Value* last = builder.with_constant(Opcode::Or, own, low_bits);
    return builder.select(builder.binary(Opcode::Sle, source, last), source, own);
  };
  switch (op.attribute_as<ir::ShuffleMode>("mode")) {
    case ir::ShuffleMode::Index:
      return builder.binary(Opcode::Or, first, builder.with_constant(Opcode::And, amount, low_bits));
    case ir::ShuffleMode::Up: {
      Value* source = builder.binary(Opcode::Sub, own, amount);
      return builder.select(builder.binary(Opcode::Sle, first, source), source, own);
    }
    case ir::ShuffleMode::Down:
      return unless_after_last(builder.binary(Opcode::Add, own, amount));
    case ir::ShuffleMode::Xor:
      return unless_after_last(builder.binary(Opcode::Xor, own, amount));
  }
  support::internal_error("unknown shuffle mode");
}

Values expand_shuffle(Builder& builder, const Op& op) {
  Value* source = shuffle_source(builder, op);
  Values results;
  for (std::size_t k = 0; k < op.results.size(); ++k) {
    results.push_back(gather(builder, op.operands[k], source, source->type.rank() - 1));
  }
  return results;
}

Values expand_ballot(Builder& builder, const Op& op) {
  const ir::Type& type = op.result()->type;
  const std::int64_t width = op.attribute("width");
  const ir::Shape segments = {type.size() / width, width};
  Value* votes = builder.cast(Opcode::ZExt, builder.reshape(op.operands[0], segments), Element::I64);
  Value* places = builder.cast(Opcode::ZExt, builder.positions(segments, 1), Element::I64);
  const auto either = [](Builder& inner, const Values& x) { return Values{inner.binary(Opcode::Or, x[0], x[1])}; };
  Value* words = builder.reduce({builder.binary(Opcode::Shl, votes, places)}, {1}, either)[0];
  return {builder.reshape(builder.broadcast(builder.reshape(words, {segments[0], 1}), segments), type.shape)};
}

/// An exclusive scan is the inclusive one of the tile moved along by one, with the starting value in the gap.
void make_scan_inclusive(Builder& builder, Op& op) {
  const std::size_t count = op.results.size();
  const int axis = op.attribute_as<int>("axis");
  const ir::Shape& shape = op.result()->type.shape;
  Value* is_first = builder.with_constant(Opcode::Eq, builder.positions(shape, axis), 0);
  for (std::size_t k = 0; k < count; ++k) {
    Value* moved = builder.value(Opcode::Remap, {op.operands[k]}, op.operands[k]->type, {axis, -1, 1, 1});
    op.operands[k] = builder.select(is_first, builder.broadcast(op.operands[count + k], shape), moved);
  }
  op.operands.resize(count);
  op.set_attribute("exclusive", 0);
}

/// A negative position is out of range however the division rounds.
Values expand_remap(Builder& builder, const Op& op) {
  const auto remap = analysis::Remap::of(op);
  Value* own = builder.cast(Opcode::ZExt, builder.positions(op.result()->type.shape, remap.axis), Element::I64);
  Value* position =
      builder.with_constant(Opcode::Add, builder.with_constant(Opcode::Mul, own, remap.step), remap.start);
  Value* source =
      builder.cast(Opcode::Narrow, builder.with_constant(Opcode::UDiv, position, remap.divisor), Element::I32);
  return {gather(builder, op.operands[0], source, remap.axis)};
}

/// The conversions fuse into the loops that pack the operands.
void widen_dot_operands(Builder& builder, Op& op) {
  const Element wide = op.result()->type.element;
  for (const int k : {0, 1}) {
    if (op.operands[k]->type.element == wide) continue;
    const Opcode extension = op.attribute(k == 0 ? "a_unsigned" : "b_unsigned") != 0 ? Opcode::ZExt : Opcode::SExt;
    op.operands[k] = builder.cast(ir::is_float(wide) ? Opcode::FConvert : extension, op.operands[k], wide);
  }
}

std::optional<Values> expand(Builder& builder, Op& op) {
  if (op.opcode == Opcode::Shuffle) return expand_shuffle(builder, op);
  if (op.opcode == Opcode::Ballot) return expand_ballot(builder, op);
  if (op.opcode == Opcode::Barrier) return Values{};
  if (op.opcode == Opcode::Remap && op.attribute("divisor") != 1) return expand_remap(builder, op);
  if (op.opcode == Opcode::Scan && op.attribute("exclusive") != 0) make_scan_inclusive(builder, op);
  if (op.opcode == Opcode::Dot) widen_dot_operands(builder, op);
  return std::nullopt;
}

}  // namespace

void expand_operations(ir::Function& function) { ir::rewrite(function.body, expand); }

}  // namespace tilec::codegen::cpu
