#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/remap.h"
#include "transform/folding_builder.h"
#include "transform/shapes.h"

namespace tilec::transform {
namespace {

using analysis::Remap;
using ir::defined_by;
using ir::Element;
using ir::Opcode;
using ir::Shape;
using ir::Value;

/// Keeps many slices of one long list from each copying it.
constexpr std::int64_t kMostRepacked = 64;
/// Below this, products of a remap's attributes fit 64 bits.
constexpr std::int64_t kSmallAttribute = std::int64_t{1} << 30;

/// The sum of one range for each axis, or null if it would wrap.
Value* build_affine(FoldingBuilder& builder, Affine unchecked, const Shape& shape) {
  const auto affine = std::move(unchecked).checked(shape);
  if (!affine) return nullptr;
  const ir::Type type{Element::I32, shape};
  Value* total = builder.constant(type, 0);
  std::int64_t constant = affine->constant;
  for (const int axis : long_axes(shape)) {
    const std::int64_t step = affine->steps[axis];
    if (step == 0) continue;
    const ir::Type line{Element::I32, {shape[axis]}};
    Value* term = builder.make(Opcode::Range, {}, line, {step == 1 ? std::exchange(constant, 0) : 0});
    term = builder.binary(Opcode::Mul, term, builder.constant(line, step));
    Shape column(shape.size(), 1);
    column[axis] = shape[axis];
    total = builder.binary(Opcode::Add, total, builder.broadcast(builder.reshape(term, column), shape));
  }
  return builder.binary(Opcode::Add, total, builder.constant(type, constant));
}

/// Applies the movement `op` to `source`, giving `shape`.
Value* move_alike(FoldingBuilder& builder, const ir::Op& op, Value* source, const Shape& shape) {
  return builder.make(op.opcode, {source}, ir::Type{source->type.element, shape}, op.attributes);
}

/// Index arithmetic costs less to do again than to move: moves its operands instead, and so on down to the ranges.
Value* move_operands(FoldingBuilder& builder, const ir::Op& op) {
  const ir::Op* arithmetic = op.operands[0]->definition;
  if (builder.origin(op.operands[0]).index_cost == 0 || !ir::is_elementwise(arithmetic->opcode)) return nullptr;
  // An affine tile has no cost to bound the descent.
  if (builder.origin(op.operands[0]).affine) return nullptr;
  ir::Values operands;
  for (Value* operand : arithmetic->operands)
    operands.push_back(move_alike(builder, op, operand, op.result()->type.shape));
  return builder.make(arithmetic->opcode, operands, op.result()->type, arithmetic->attributes);
}

/// The shape that `small` must take to broadcast to `to`, when it broadcasts to `from` and that is reshaped to `to`.
/// Nothing if an axis of `to` would join stretched elements with others.
std::optional<Shape> reshaped_source(const Shape& small, const Shape& from, const Shape& to) {
  std::vector<std::pair<bool, std::int64_t>> spans;
  for (const int axis : long_axes(from)) {
    const bool stretches = small[axis] == 1;
    if (spans.empty() || spans.back().first != stretches) spans.emplace_back(stretches, 1);
    spans.back().second *= from[axis];
  }
  Shape shape = to;
  auto span = spans.begin();
  for (const int axis : long_axes(to)) {
    if (span->second % to[axis] != 0) return std::nullopt;
    if (span->first) shape[axis] = 1;
    span->second /= to[axis];
    if (span->second == 1) ++span;
  }
  return shape;
}

Value* fold_reshape(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  const Shape& shape = op.result()->type.shape;
  if (a->type.shape == shape || a->type.is_scalar()) return builder.broadcast(a, shape);
  if (const ir::Op* inner = defined_by(a, Opcode::Reshape)) return builder.reshape(inner->operands[0], shape);
  if (const ir::Op* pack = defined_by(a, Opcode::Pack); pack != nullptr && a->type.size() <= kMostRepacked) {
    return builder.make(Opcode::Pack, pack->operands, op.result()->type);
  }
  if (const ir::Op* inner = defined_by(a, Opcode::Broadcast)) {
    Value* source = inner->operands[0];
    if (const auto small = reshaped_source(source->type.shape, a->type.shape, shape)) {
      return builder.broadcast(builder.reshape(source, *small), shape);
    }
  }
  const Origin& origin = builder.origin(a);
  if (!origin.is_flat || differ_by_unit_axes(a->type.shape, shape)) return nullptr;
  if (!origin.affine) return move_operands(builder, op);
  const Affine positions{0, strides_of(shape)};
  return build_affine(
      builder, add_scaled({origin.affine->constant}, positions, *origin.affine->flat_step(a->type.shape)), shape);
}

template <typename T>
std::vector<T> permuted(const std::vector<T>& items, const std::vector<std::int64_t>& order) {
  std::vector<T> result;
  for (const std::int64_t from : order) result.push_back(items[from]);
  return result;
}

Value* fold_transpose(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  const ir::Type& type = op.result()->type;
  const auto& order = op.attributes;
  std::vector<std::int64_t> moved = order;
  std::erase_if(moved, [&](std::int64_t axis) { return a->type.shape[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return builder.reshape(a, type.shape);
  if (const ir::Op* inner = defined_by(a, Opcode::Transpose)) {
    return builder.make(Opcode::Transpose, inner->operands, type, permuted(inner->attributes, order));
  }
  if (const ir::Op* inner = defined_by(a, Opcode::Broadcast)) {
    Value* source = inner->operands[0];
    return builder.broadcast(move_alike(builder, op, source, permuted(source->type.shape, order)), type.shape);
  }
  if (const auto& affine = builder.origin(a).affine) {
    return build_affine(builder, {affine->constant, permuted(affine->steps, order)}, type.shape);
  }
  return move_operands(builder, op);
}

Value* make_remap(FoldingBuilder& builder, Value* a, const Remap& remap, std::int64_t extent) {
  ir::Type type = a->type;
  type.shape[remap.axis] = extent;
  return builder.make(Opcode::Remap, {a}, type, {remap.axis, remap.start, remap.step, remap.divisor});
}

bool is_plain_slice(const Remap& remap) {
  const auto is_small = [](std::int64_t number) { return number > -kSmallAttribute && number < kSmallAttribute; };
  return remap.divisor == 1 && is_small(remap.start) && is_small(remap.step);
}

Value* slice_of_pack(FoldingBuilder& builder, const ir::Op& pack, const Remap& remap, const ir::Type& type) {
  const std::int64_t stride = strides_of(type.shape)[remap.axis];
  const std::int64_t count = type.shape[remap.axis];
  const std::int64_t extent = pack.result()->type.shape[remap.axis];
  if (type.size() > kMostRepacked || !remap.stays_within(count, extent)) return nullptr;
  ir::Values picked;
  for (std::int64_t k = 0; k < type.size(); ++k) {
    const std::int64_t position = remap.start + k / stride % count * remap.step;
    picked.push_back(pack.operands[(k / stride / count * extent + position) * stride + k % stride]);
  }
  return builder.make(Opcode::Pack, picked, type);
}

/// Elements from out of range may be anything, so the rules need not keep them.
Value* fold_remap(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  const ir::Type& type = op.result()->type;
  Remap remap = Remap::of(op);
  const std::int64_t extent = type.shape[remap.axis];
  if (a->type.shape[remap.axis] == 1) return builder.broadcast(a, type.shape);
  if (const ir::Op* inner = defined_by(a, Opcode::Broadcast)) {
    Value* source = inner->operands[0];
    if (source->type.shape[remap.axis] != 1) source = make_remap(builder, source, remap, extent);
    return builder.broadcast(source, type.shape);
  }
  if (!is_plain_slice(remap)) return nullptr;
  if (a->type == type && remap.start == 0 && remap.step == 1) return a;
  if (const ir::Op* pack = defined_by(a, Opcode::Pack)) return slice_of_pack(builder, *pack, remap, type);
  if (const ir::Op* inner = defined_by(a, Opcode::Remap)) {
    const Remap first = Remap::of(*inner);
    if (first.axis != remap.axis || !is_plain_slice(first)) return nullptr;
    const Remap both{remap.axis, first.start + remap.start * first.step, remap.step * first.step};
    return is_plain_slice(both) ? make_remap(builder, inner->operands[0], both, extent) : nullptr;
  }
  if (auto affine = builder.origin(a).affine) {
    affine->constant += remap.start * affine->steps[remap.axis];
    affine->steps[remap.axis] *= remap.step;
    return build_affine(builder, *affine, type.shape);
  }
  if (const ir::Op* inner = defined_by(a, Opcode::Reshape); inner != nullptr && builder.origin(a).index_cost != 0) {
    const std::vector<int> axes = long_axes(a->type.shape);
    remap.axis = long_axes(inner->operands[0]->type.shape)[std::ranges::find(axes, remap.axis) - axes.begin()];
    return builder.reshape(make_remap(builder, inner->operands[0], remap, extent), type.shape);
  }
  return move_operands(builder, op);
}

Value* fold_gather(FoldingBuilder& builder, const ir::Op& op) {
  const int axis = op.attribute_as<int>("axis");
  const Value* index = op.operands[1];
  const Shape& shape = op.result()->type.shape;
  if (op.operands[0]->type.shape[axis] == 1) return builder.broadcast(op.operands[0], shape);
  if (const ir::Op* stretched = defined_by(index, Opcode::Broadcast)) {
    if (!stretched->operands[0]->type.is_scalar()) index = stretched->operands[0];
  }
  std::int64_t divisor = 1;
  if (defined_by(index, Opcode::SDiv) != nullptr || defined_by(index, Opcode::UDiv) != nullptr) {
    divisor = ir::constant_integer(index->definition->operands[1]).value_or(0);
    index = index->definition->operands[0];
  }
  const auto& affine = builder.origin(index).affine;
  if (!affine || divisor < 1 || (divisor > 1 && affine->least(index->type.shape) < 0)) return nullptr;
  for (const int other : long_axes(shape)) {
    if (other != axis && affine->steps[other] != 0) return nullptr;
  }
  return make_remap(builder, op.operands[0], {axis, affine->constant, affine->steps[axis], divisor}, shape[axis]);
}

/// The scalar in every element, if there is one.
Value* splatted(const Value* value) {
  const ir::Op* broadcast = defined_by(value, Opcode::Broadcast);
  return broadcast != nullptr && broadcast->operands[0]->type.is_scalar() ? broadcast->operands[0] : nullptr;
}

Value* fold_broadcast(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  if (a->type == op.result()->type) return a;
  const ir::Op* inner = defined_by(a, Opcode::Broadcast);
  return inner != nullptr ? builder.broadcast(inner->operands[0], op.result()->type.shape) : nullptr;
}

}  // namespace

Value* fold_movement(FoldingBuilder& builder, const ir::Op& op) {
  const ir::Type& type = op.result()->type;
  const auto unless_splat = [&](Value* (*rule)(FoldingBuilder&, const ir::Op&)) {
    Value* scalar = splatted(op.operands[0]);
    return scalar != nullptr ? builder.broadcast(scalar, type.shape) : rule(builder, op);
  };
  switch (op.opcode) {
    case Opcode::Range:
      return type.size() == 1 ? builder.constant(type, op.attribute("start")) : nullptr;
    case Opcode::Pack:
      if (std::ranges::count(op.operands, op.operands[0]) != type.size()) return nullptr;
      return builder.broadcast(op.operands[0], type.shape);
    case Opcode::Broadcast:
      return fold_broadcast(builder, op);
    case Opcode::Reshape:
      return unless_splat(fold_reshape);
    case Opcode::Transpose:
      return unless_splat(fold_transpose);
    case Opcode::Remap:
      return unless_splat(fold_remap);
    case Opcode::Gather:
      return unless_splat(fold_gather);
    default:
      return nullptr;
  }
}

}  // namespace tilec::transform
