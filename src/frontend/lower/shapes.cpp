#include <cstdint>

#include "frontend/lower/lowerer.h"

namespace tilec::lower {

namespace {

Shape with_extent(Shape shape, std::int64_t axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Shape without_axis(Shape shape, std::int64_t axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

/// Where `tile`, which stands for one of `rank`, does not vary along the axis, neither does the result.
Value* remap(Emitter& emit, Value* tile, std::size_t rank, std::int64_t axis, std::int64_t extent, std::int64_t start,
             std::int64_t step, std::int64_t divisor = 1) {
  if (tile->type.is_scalar()) return tile;
  tile = emit.raise(tile, rank);
  if (tile->type.shape[axis] == 1) return tile;
  const ir::Type type{tile->type.element, with_extent(tile->type.shape, axis, extent)};
  return emit.value(Opcode::Remap, {tile}, type, {axis, start, step, divisor});
}

}  // namespace

Value* Lowerer::rearrange(const Expression& node, Value* tile, Value* other) {
  const Shape& from = node.operands[0]->shape;
  const auto& attributes = node.attributes;
  if (tile->type.is_scalar() && node.kind != Kind::Concat) return tile;
  if (node.kind == Kind::Reshape) return emit_.reshape(emit_.stretch(tile, from), node.shape);
  if (node.kind == Kind::Transpose) return emit_.transpose(emit_.raise(tile, from.size()), attributes);
  if (node.kind == Kind::Expand) {
    Shape shape = tile->type.shape;
    shape.insert(shape.begin(), from.size() - shape.size(), 1);
    for (const std::int64_t axis : attributes) shape.insert(shape.begin() + axis, 1);
    return emit_.reshape(tile, shape);
  }
  const std::int64_t axis = attributes[0];
  const std::int64_t extent = node.shape[axis];
  if (node.kind == Kind::Slice) return remap(emit_, tile, from.size(), axis, extent, attributes[1], attributes[2]);
  if (node.kind == Kind::Flip) return remap(emit_, tile, from.size(), axis, extent, extent - 1, -1);
  if (node.kind == Kind::Gather) {
    return emit_.value(Opcode::Gather, {emit_.stretch(tile, from), emit_.stretch(other, node.shape)},
                       {tile->type.element, node.shape}, {axis});
  }
  Value* is_first = emit_.apply(Opcode::Slt, emit_.indices(node.shape, static_cast<int>(axis)), from[axis]);
  Value* first = remap(emit_, tile, from.size(), axis, extent, 0, 1);
  return emit_.choose(is_first, first, remap(emit_, other, from.size(), axis, extent, -from[axis], 1));
}

Value* Lowerer::checked_index(const Expression& node, Value* index) {
  if (node.operands[1]->is_constant())
    return emit_.constant(ir::Element::I32, static_cast<std::int64_t>(node.operands[1]->bits));
  const std::int64_t extent = node.operands[0]->shape[node.attributes[0]];
  check(emit_.apply(Opcode::Ult, index, extent), {}, ir::AssertKind::OutOfBounds,
        fmt::format("a tile's subscript is not from 0 to {}", extent - 1));
  return index->type.element == ir::Element::I32 ? index : emit_.cast(Opcode::Narrow, index, ir::Element::I32);
}

Value* Lowerer::pick(const Expression& node, Value* tile, Value* index) {
  if (tile->type.is_scalar()) return tile;
  const std::size_t rank = node.operands[0]->shape.size();
  const std::int64_t axis = node.attributes[0];
  tile = emit_.raise(tile, rank);
  const Shape shape = with_extent(tile->type.shape, axis, 1);
  if (node.operands[1]->is_constant()) {
    tile = remap(emit_, tile, rank, axis, 1, *ir::constant_integer(index), 1);
  } else if (tile->type.shape != shape) {
    tile = emit_.value(Opcode::Gather, {tile, emit_.broadcast(index, shape)}, {tile->type.element, shape}, {axis});
  }
  return emit_.reshape(tile, without_axis(shape, axis));
}

Value* Lowerer::insert(const Expression& node, Value* whole, Value* part, Value* index) {
  const Shape& shape = node.operands[0]->shape;
  const std::int64_t axis = node.attributes[0];
  Value* at = emit_.indices(shape, static_cast<int>(axis));
  if (node.kind == Kind::Index) {
    if (!part->type.is_scalar()) {
      Shape spread = emit_.raise(part, node.shape.size())->type.shape;
      spread.insert(spread.begin() + axis, 1);
      part = emit_.reshape(part, spread);
    }
    return emit_.choose(emit_.apply(Opcode::Eq, {at, index}), part, whole);
  }
  const std::int64_t start = node.attributes[1];
  const std::int64_t step = node.attributes[2];
  Value* distance = start == 0 ? at : emit_.apply(Opcode::Sub, at, start);
  Value* inside = emit_.apply(Opcode::Ule, distance, (node.shape[axis] - 1) * step);
  if (step > 1) inside = emit_.both(inside, emit_.apply(Opcode::Eq, emit_.apply(Opcode::URem, distance, step), 0));
  return emit_.choose(inside, remap(emit_, part, shape.size(), axis, shape[axis], -start, 1, step), whole);
}

}  // namespace tilec::lower
