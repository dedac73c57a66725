#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>

#include "frontend/check/builder.h"

namespace tilec::check {

namespace {

Shape without_last_two(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Shape with_last_two(Shape shape, std::int64_t rows, std::int64_t columns) {
  shape.insert(shape.end(), {rows, columns});
  return shape;
}

/// Null where each operand stays as it is.
const Type* dot_operand_type(const Type* a, const Type* b) {
  if (a->is_integer() && a->bytes == 1 && b->is_integer() && b->bytes == 1) return nullptr;
  // `half` holds both float8 types exactly, and unlike `float` it has matrix instructions.
  if (a->is_float8() && b->is_float8()) return a == b ? a : &typed::kHalf;
  return typed::common_arithmetic_type(a, b);
}

const Type* dot_result_type(const Type* operand) {
  return operand->is_floating() && operand != &typed::kDouble ? &typed::kFloat : typed::promoted(operand);
}

}  // namespace

Node Builder::range(Node begin, Node end, SourceRange range) {
  const std::optional<std::int64_t> first = integer_constant(begin, "the start of a range");
  const std::optional<std::int64_t> limit = integer_constant(end, "the end of a range");
  if (!first || !limit) return error(range);
  if (*first >= *limit) return fail(typed::kEmptyRange, range, *first, *limit);
  std::int64_t count = 0;
  if (__builtin_sub_overflow(*limit, *first, &count)) count = std::numeric_limits<std::int64_t>::max();
  Expression* node = make(Kind::Primitive, &typed::kInt, {count}, range, {}, {*first});
  node->opcode = ir::Opcode::Range;
  using Limits = std::numeric_limits<std::int32_t>;
  return *first < Limits::min() || *limit - 1 > Limits::max() ? fail(typed::kRangePastInt, range) : node;
}

Node Builder::transpose(Node tile, SourceRange range) {
  if (tile->is_error()) return tile;
  if (tile->rank() < 2) return fail(typed::kNeedsMatrix, range, "a transposition", describe(tile));
  Nodes order;
  for (int axis = 0; axis < tile->rank(); ++axis) order.push_back(integer(axis, range));
  std::swap(order[order.size() - 2], order.back());
  return permute(tile, order, range);
}

Node Builder::permute(Node tile, std::span<const Node> order, SourceRange range) {
  std::vector<std::int64_t> axes;
  Shape shape;
  for (const Node entry : order) {
    const std::optional<int> from = axis(entry, tile->shape);
    if (!from) return error(range);
    if (std::ranges::count(axes, *from) > 0) break;
    axes.push_back(*from);
    shape.push_back(tile->shape[*from]);
  }
  if (axes.size() != order.size() || axes.size() != tile->shape.size()) {
    return fail(typed::kNotAPermutation, range, typed::describe(tile->shape));
  }
  Expression* node = make(Kind::Transpose, tile->type, shape, range, {tile}, axes);
  node->hides_mask = "a transposition";
  return node;
}

Node Builder::dot(Node a, Node b, Node c, bool allows_tf32, SourceRange range, SourceRange at) {
  for (const Node operand : {a, b}) {
    if (operand->rank() < 2 || !operand->type->is_arithmetic()) {
      return fail(typed::kNeedsMatrix, operand->range, "a matrix product", describe(operand));
    }
  }
  const std::int64_t rows = a->shape[a->rank() - 2];
  const std::int64_t depth = a->shape.back();
  const std::int64_t columns = b->shape.back();
  const auto batch = typed::broadcast_together(without_last_two(a->shape), without_last_two(b->shape));
  if (!batch || depth != b->shape[b->rank() - 2]) {
    auto report = reporter_.report(typed::kDotShapes, at, typed::describe(a->shape), typed::describe(b->shape));
    report.underline(a->range).underline(b->range);
    if (batch && depth == columns) report.note(typed::kHintTranspose, reporter_.quote(b->range, "the second"));
    return error(range);
  }
  if (const Type* common = dot_operand_type(a->type, b->type)) {
    a = convert(a, common);
    b = convert(b, common);
  }
  const Type* type = dot_result_type(a->type);
  const Shape shape = with_last_two(*batch, rows, columns);
  Nodes operands = {fit(a, with_last_two(*batch, rows, depth)), fit(b, with_last_two(*batch, depth, columns)),
                    c != nullptr ? coerce(c, type, shape) : make(Kind::Zero, type, shape, range)};
  Expression* node = make(Kind::Dot, type, shape, range, std::move(operands),
                          {a->type->is_unsigned, b->type->is_unsigned, allows_tf32 && a->type == &typed::kFloat});
  node->hides_mask = "a matrix product";
  return node;
}

}  // namespace tilec::check
