#include <cstdint>

#include "frontend/check/builtins.h"

namespace tilec::check {

namespace {

Node check_shape(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  const std::optional<int> axis = call.build.axis(call.arguments[1], x->shape);
  return axis ? call.build.integer(x->shape[*axis], call.range) : call.build.error(call.range);
}

Node check_rank(const BuiltinCall& call) { return call.build.integer(call.arguments[0]->rank(), call.range); }

Node check_reshape(const BuiltinCall& call) {
  const Node x = call.build.convert(call.arguments[0], typed::strengthened(call.arguments[0]->type));
  const std::optional<Shape> shape = call.build.extents(std::span(call.arguments).subspan(1));
  if (!shape) return call.build.error(call.range);
  if (ir::element_count(*shape) != ir::element_count(x->shape)) {
    return call.build.fail(typed::kReshapeCount, call.range, typed::describe(x->shape), ir::element_count(x->shape),
                           typed::describe(*shape), ir::element_count(*shape));
  }
  Expression* node = call.build.make(Kind::Reshape, x->type, *shape, call.range, {x});
  node->hides_mask = "'reshape'";
  return node;
}

Node check_trans(const BuiltinCall& call) {
  if (call.arguments.size() == 1) return call.build.transpose(call.arguments[0], call.range);
  return call.build.permute(call.arguments[0], std::span(call.arguments).subspan(1), call.range);
}

Node check_flip(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  const std::optional<int> axis = call.build.axis(call.arguments[1], x->shape);
  return axis ? call.build.make(Kind::Flip, x->type, x->shape, call.range, {x}, {*axis}) : call.build.error(call.range);
}

Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Node mismatch_off_axis(const BuiltinCall& call, int axis) {
  return call.build.fail(typed::kShapesDifferOffAxis, call.range, call.name, typed::describe(call.arguments[0]->shape),
                         typed::describe(call.arguments[1]->shape), axis);
}

Node check_concat(const BuiltinCall& call) {
  const Node a = call.arguments[0];
  const Node b = call.arguments[1];
  const std::optional<int> axis = call.build.axis(call.arguments[2], a->shape);
  const Type* type = call.build.choose_type(Nodes{a, b}, call.range);
  if (!axis || type == nullptr) return call.build.error(call.range);
  if (a->rank() != b->rank() || with_extent(a->shape, *axis, 1) != with_extent(b->shape, *axis, 1)) {
    return mismatch_off_axis(call, *axis);
  }
  Expression* node =
      call.build.make(Kind::Concat, type, with_extent(a->shape, *axis, a->shape[*axis] + b->shape[*axis]), call.range,
                      {call.build.convert(a, type), call.build.convert(b, type)}, {*axis});
  node->hides_mask = "'concat'";
  return node;
}

Node check_gather(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  const Node index = call.arguments[1];
  if (!index->type->is_integer_or_bool()) return call.wrong(index, "integer indices");
  const std::optional<int> axis = call.build.axis(call.arguments[2], x->shape);
  if (!axis) return call.build.error(call.range);
  if (x->rank() != index->rank()) return mismatch_off_axis(call, *axis);
  const std::optional<Shape> shape = typed::broadcast_together(with_extent(x->shape, *axis, 1), index->shape);
  if (!shape) return mismatch_off_axis(call, *axis);
  Nodes operands = {call.build.fit(x, with_extent(*shape, *axis, x->shape[*axis])),
                    call.build.convert(index, &typed::kInt)};
  Expression* node = call.build.make(Kind::Gather, x->type, *shape, call.range, std::move(operands), {*axis});
  node->hides_mask = "'gather'";
  return node;
}

Node check_dot(const BuiltinCall& call) {
  return call.build.dot(call.arguments[0], call.arguments[1], call.optional(2), call.variant<bool>(), call.range,
                        call.range);
}

/// `__builtin_positions(x[, axis])`: in the shape of `x`, each element's index along the axis, or else row by row.
Node check_positions(const BuiltinCall& call) {
  const Shape& shape = call.arguments[0]->shape;
  if (call.arguments.size() == 1) {
    const Node all = call.build.range(call.build.integer(0, call.range),
                                      call.build.integer(ir::element_count(shape), call.range), call.range);
    return call.build.make(Kind::Reshape, &typed::kInt, shape, call.range, {all});
  }
  const std::optional<int> axis = call.build.axis(call.arguments[1], shape);
  return axis ? call.build.make(Kind::Positions, &typed::kInt, shape, call.range, {}, {*axis})
              : call.build.error(call.range);
}

/// `__builtin_restore_axis(x[, axis])`: makes the result of a reduction line up with its operand.
Node check_restore_axis(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  if (call.arguments.size() == 1) return x;
  Shape shape = x->shape;
  const std::optional<int> axis = call.build.axis(call.arguments[1], Shape(shape.size() + 1, 1));
  if (!axis) return call.build.error(call.range);
  shape.insert(shape.begin() + *axis, 1);
  return call.build.make(Kind::Reshape, x->type, shape, call.range, {x});
}

Node check_is_integer(const BuiltinCall& call) {
  return call.build.constant(&typed::kBool, call.arguments[0]->type->is_integer_or_bool() ? 1 : 0, call.range);
}

Node check_is_number(const BuiltinCall& call) {
  return call.build.constant(&typed::kBool, call.arguments[0]->type->is_arithmetic() ? 1 : 0, call.range);
}

Node check_same_type(const BuiltinCall& call) {
  return call.build.constant(&typed::kBool, call.arguments[0]->type == call.arguments[1]->type ? 1 : 0, call.range);
}

constexpr Builtin kShapes[] = {
    {"shape", 2, 2, check_shape},
    {"rank", 1, 1, check_rank},
    {"reshape", 2, kAnyCount, check_reshape},
    {"trans", 1, kAnyCount, check_trans},
    {"flip", 2, 2, check_flip},
    {"concat", 3, 3, check_concat},
    {"gather", 3, 3, check_gather},
    {"dot", 2, 3, check_dot, 0},
    {"dot_tf32", 2, 3, check_dot, 1},
    {"__builtin_positions", 1, 2, check_positions},
    {"__builtin_restore_axis", 1, 2, check_restore_axis},
    {"__builtin_is_integer", 1, 1, check_is_integer},
    {"__builtin_is_number", 1, 1, check_is_number},
    {"__builtin_same_type", 2, 2, check_same_type},
};

}  // namespace

std::span<const Builtin> shape_builtins() { return kShapes; }

}  // namespace tilec::check
