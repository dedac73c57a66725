#include "transform/pad_to_power_of_two.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/combiner.h"
#include "ir/rewrite.h"
#include "support/error.h"
#include "transform/shapes.h"

namespace tilec::transform {
namespace {

using ir::Builder;
using ir::Element;
using ir::Opcode;
using ir::Shape;
using ir::Value;
using ir::Values;
using Axes = std::vector<std::int64_t>;

/// Of an operation's first operand and first result, before padding.
struct TrueShapes {
  Shape operand;
  Shape result;
};

std::int64_t padded(std::int64_t extent) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(extent)));
}

Shape padded(Shape shape) {
  for (std::int64_t& extent : shape) extent = padded(extent);
  return shape;
}

Axes all_axes(const Shape& shape) {
  Axes axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// True where an element's position along each of `axes` is within the true shape. Null if that is everywhere.
Value* is_true_element(Builder& builder, const Shape& shape, std::span<const std::int64_t> axes) {
  Value* mask = nullptr;
  for (const std::int64_t axis : axes) {
    if (padded(shape[axis]) == shape[axis]) continue;
    Value* inside = builder.with_constant(Opcode::Slt, builder.positions(padded(shape), axis), shape[axis]);
    mask = mask == nullptr ? inside : builder.binary(Opcode::And, mask, inside);
  }
  return mask;
}

void mask_padding(Builder& builder, Value*& mask, const Shape& shape) {
  mask = builder.binary(Opcode::And, mask, is_true_element(builder, shape, all_axes(shape)));
}

void fill_padding(Builder& builder, Value*& tile, const Shape& shape, std::span<const std::int64_t> axes,
                  std::uint64_t bits) {
  Value* is_true = is_true_element(builder, shape, axes);
  if (is_true != nullptr) tile = builder.select(is_true, tile, builder.constant(tile->type, bits));
}

/// Garbage along the other axes only reaches garbage.
void pad_dot(Builder& builder, ir::Op& dot, const TrueShapes& shapes) {
  const auto last = static_cast<std::int64_t>(shapes.operand.size()) - 1;
  Shape right = shapes.result;
  right[last - 1] = shapes.operand[last];
  fill_padding(builder, dot.operands[0], shapes.operand, Axes{last}, 0);
  fill_padding(builder, dot.operands[1], right, Axes{last - 1}, 0);
}

void pad_pack(ir::Op& pack, const Shape& shape) {
  const auto true_strides = strides_of(shape);
  const auto strides = strides_of(padded(shape));
  Values elements(pack.result()->type.size(), pack.operands[0]);
  for (std::int64_t number = 0; Value* element : pack.operands) {
    std::int64_t place = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      place += number / true_strides[axis] % shape[axis] * strides[axis];
    elements[place] = element;
    ++number;
  }
  pack.operands = std::move(elements);
}

/// The shape with the fewest axes whose true elements lie in the same places once padded: an axis that has no
/// padding joins the one before it.
Shape joined(const Shape& shape) {
  Shape result;
  for (const int axis : long_axes(shape)) {
    if (result.empty() || padded(shape[axis]) != shape[axis]) result.push_back(1);
    result.back() *= shape[axis];
  }
  return result;
}

/// Takes the numbers of elements in a tile of shape `from` to those of the same positions in one of shape `to`.
Value* renumber(Builder& builder, Value* numbers, const Shape& from, const Shape& to) {
  const auto from_strides = strides_of(from);
  const auto to_strides = strides_of(to);
  Value* total = builder.constant(numbers->type, 0);
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    Value* position = builder.with_constant(Opcode::UDiv, numbers, from_strides[axis]);
    if (axis > 0) position = builder.with_constant(Opcode::URem, position, from[axis]);
    total = builder.binary(Opcode::Add, total, builder.with_constant(Opcode::Mul, position, to_strides[axis]));
  }
  return total;
}

std::optional<Values> pad_reshape(Builder& builder, const ir::Op& reshape, const TrueShapes& shapes) {
  const Shape from = joined(shapes.operand);
  const Shape to = joined(shapes.result);
  if (from == to) return std::nullopt;
  Value* source = reshape.operands[0];
  const ir::Type& type = reshape.result()->type;
  Value* true_numbers = renumber(builder, builder.range(0, type.size()), padded(to), to);
  Value* index = renumber(builder, true_numbers, from, padded(from));
  Value* flat = builder.reshape(source, {source->type.size()});
  return Values{builder.reshape(
      builder.value(Opcode::Gather, {flat, index}, ir::Type{type.element, {type.size()}}, {0}), type.shape)};
}

bool has_loop(const ir::Region& region) {
  bool found = false;
  ir::walk(region, [&](const ir::Op& op) { found = found || op.opcode == Opcode::For || op.opcode == Opcode::While; });
  return found;
}

/// Gives a reduce or scan one more tile, of validity bits. An invalid element is neutral, and is never combined.
void skip_invalid(Builder& builder, ir::Op& op, Value* is_valid) {
  const auto count = static_cast<std::ptrdiff_t>(op.results.size());
  if (op.operands.size() > op.results.size()) op.operands.push_back(builder.constant(Element::Bool, 1));
  op.operands.insert(op.operands.begin() + count, is_valid);
  op.add_result(op.result()->type.with_element(Element::Bool));

  const ir::Region combine = std::move(op.regions[0]);
  op.regions.clear();
  std::vector<ir::Type> types = ir::types_of(combine.argument_values());
  types.insert(types.begin() + count, ir::Type{Element::Bool});
  types.push_back(ir::Type{Element::Bool});
  builder.add_region(op, types, [&](Builder& inner, Values pairs) {
    Value* left_is_valid = pairs[count];
    Value* right_is_valid = pairs.back();
    pairs.pop_back();
    pairs.erase(pairs.begin() + count);
    const auto both = [&](Builder& arm, const Values&) { return ir::inline_region(arm, combine, pairs); };
    const auto one = [&](Builder& arm, const Values&) {
      Values picked;
      for (std::ptrdiff_t k = 0; k < count; ++k)
        picked.push_back(arm.select(left_is_valid, pairs[k], pairs[count + k]));
      return picked;
    };
    Values results = inner.conditional(inner.binary(Opcode::And, left_is_valid, right_is_valid), both, one);
    results.push_back(inner.binary(Opcode::Or, left_is_valid, right_is_valid));
    return results;
  });
}

/// Padding comes last along an axis, so a scan's true results never depend on it. But a loop might not end on garbage,
/// wherever that is.
void pad_collective(Builder& builder, ir::Op& op, const Shape& shape) {
  const ir::Region& region = op.regions[0];
  const Axes axes = has_loop(region) ? all_axes(shape) : op.opcode == Opcode::Reduce ? op.attributes : Axes{};
  if (const auto combiner = analysis::known_combiner(region)) {
    fill_padding(builder, op.operands[0], shape, axes, analysis::neutral_bits(*combiner, op.result()->type.element));
  } else if (Value* is_valid = is_true_element(builder, shape, axes)) {
    skip_invalid(builder, op, is_valid);
  }
}

std::optional<Values> pad_operation(Builder& builder, ir::Op& op, const TrueShapes& shapes) {
  switch (op.opcode) {
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::Atomic:
    case Opcode::AtomicCas:
    case Opcode::AtomicLoad:
    case Opcode::AtomicStore:
      mask_padding(builder, op.operands.back(), shapes.operand);
      break;
    case Opcode::Map:
      mask_padding(builder, op.operands[0], shapes.operand);
      break;
    case Opcode::Dot:
      pad_dot(builder, op, shapes);
      break;
    case Opcode::Pack:
      pad_pack(op, shapes.result);
      break;
    case Opcode::Reduce:
    case Opcode::Scan:
      pad_collective(builder, op, shapes.operand);
      break;
    case Opcode::Reshape:
      return pad_reshape(builder, op, shapes);
    case Opcode::Assert:
    case Opcode::Print:
      support::internal_error("reports must be lowered before padding");
    default:
      break;
  }
  return std::nullopt;
}

}  // namespace

void pad_to_power_of_two(ir::Function& function) {
  std::unordered_map<const ir::Op*, TrueShapes> ragged;
  ir::walk(function.body, [&](const ir::Op& op) {
    if (ir::is_elementwise(op.opcode)) return;
    TrueShapes shapes{op.operands.empty() ? Shape{} : op.operands[0]->type.shape,
                      op.results.empty() ? Shape{} : op.result()->type.shape};
    if (padded(shapes.operand) != shapes.operand || padded(shapes.result) != shapes.result)
      ragged[&op] = std::move(shapes);
  });
  if (ragged.empty()) return;

  ir::walk(function.body, [](const ir::Op& op) {
    for (const auto& result : op.results) result->type.shape = padded(result->type.shape);
    for (const ir::Region& region : op.regions) {
      for (const auto& argument : region.arguments) argument->type.shape = padded(argument->type.shape);
    }
  });
  ir::rewrite(function.body, [&](Builder& builder, ir::Op& op) {
    const auto found = ragged.find(&op);
    return found == ragged.end() ? std::nullopt : pad_operation(builder, op, found->second);
  });
}

}  // namespace tilec::transform
