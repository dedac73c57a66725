#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "transform/folding_builder.h"
#include "transform/shapes.h"

namespace tilec::transform {
namespace {

using ir::Opcode;

/// Bounds the work of making an index tile again in another shape.
constexpr int kMostIndexCost = 32;

std::optional<Affine> affine_arithmetic(const ir::Op& op, const Affine& a, const Affine& b) {
  const auto factor = ir::constant_integer(op.operands[1]);
  if (op.opcode == Opcode::Add) return add_scaled(a, b, 1);
  if (op.opcode == Opcode::Sub) return add_scaled(a, b, -1);
  if (op.opcode == Opcode::Mul && factor) return add_scaled({}, a, *factor);
  if (op.opcode == Opcode::Shl && factor >= 0 && factor < 31) return add_scaled({}, a, std::int64_t{1} << *factor);
  return std::nullopt;
}

std::optional<Affine> affine_of(const FoldingBuilder& builder, const ir::Op& op) {
  const ir::Shape& shape = op.result()->type.shape;
  if (op.opcode == Opcode::Constant) return Affine{*ir::constant_integer(op.result())};
  if (op.opcode == Opcode::Range) return Affine{op.attribute("start"), {1}};
  if (op.operands.empty() || !builder.origin(op.operands[0]).affine) return std::nullopt;
  Affine source = *builder.origin(op.operands[0]).affine;
  const ir::Shape& from = op.operands[0]->type.shape;
  if (op.opcode == Opcode::Broadcast || op.opcode == Opcode::Bitcast) {
    source.steps.resize(shape.size());
    return source;
  }
  if (op.opcode == Opcode::Reshape && differ_by_unit_axes(from, shape)) {
    Affine moved{source.constant, std::vector<std::int64_t>(shape.size())};
    const std::vector<int> axes = long_axes(shape);
    for (std::size_t k = 0; const int axis : long_axes(from)) moved.steps[axes[k++]] = source.steps[axis];
    return moved;
  }
  if (op.operands.size() != 2 || !builder.origin(op.operands[1]).affine) return std::nullopt;
  return affine_arithmetic(op, source, *builder.origin(op.operands[1]).affine);
}

bool takes_licence(const FoldingBuilder& builder, const ir::Op& op) {
  switch (op.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
      return true;
    case Opcode::Broadcast:
    case Opcode::Reshape:
    case Opcode::Transpose:
      return builder.origin(op.operands[0]).takes_licence;
    default:
      return false;
  }
}

void trace_index_arithmetic(const FoldingBuilder& builder, const ir::Op& op, Origin& origin) {
  const ir::Type& type = op.result()->type;
  if (origin.affine || (op.opcode == Opcode::Broadcast && op.operands[0]->type.is_scalar())) {
    origin.index_cost = 1;
    origin.is_flat = !origin.affine || origin.affine->flat_step(type.shape);
    return;
  }
  const bool adds_axes = op.opcode == Opcode::Reshape && differ_by_unit_axes(op.operands[0]->type.shape, type.shape);
  // A promise would not hold of the elements that a slice brings in from out of range.
  const bool is_arithmetic =
      ir::is_elementwise(op.opcode) && op.opcode != Opcode::Assume && !ir::is_float(type.element);
  if (!adds_axes && !is_arithmetic && op.opcode != Opcode::Broadcast) return;
  int cost = 1;
  bool is_flat = op.opcode != Opcode::Broadcast;
  for (const ir::Value* operand : op.operands) {
    const Origin& part = builder.origin(operand);
    if (part.index_cost == 0) return;
    cost += part.index_cost;
    is_flat = is_flat && part.is_flat;
  }
  if (cost > kMostIndexCost) return;
  origin.index_cost = cost;
  origin.is_flat = is_flat;
}

}  // namespace

Origin origin_of(const FoldingBuilder& builder, const ir::Op& op) {
  const ir::Type& type = op.result()->type;
  Origin origin;
  if (type.element == ir::Element::I32) {
    if (auto affine = affine_of(builder, op)) origin.affine = std::move(*affine).checked(type.shape);
    origin.takes_licence = !origin.affine && takes_licence(builder, op);
  }
  if (!type.is_scalar()) trace_index_arithmetic(builder, op, origin);
  return origin;
}

}  // namespace tilec::transform
