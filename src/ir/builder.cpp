#include "ir/builder.h"

#include <algorithm>
#include <utility>

namespace tilec::ir {

Op& Builder::append(std::unique_ptr<Op> op) { return *region_->ops.emplace_back(std::move(op)); }

Op& Builder::add(Opcode opcode, Values operands, const std::vector<Type>& results, Attributes attributes) {
  Op& op = append(std::make_unique<Op>());
  op.opcode = opcode;
  op.operands = std::move(operands);
  op.attributes = std::move(attributes);
  op.location = location;
  for (const Type& type : results) op.add_result(type);
  return op;
}

Value* Builder::value(Opcode opcode, Values operands, Type result, Attributes attributes) {
  return add(opcode, std::move(operands), {}, std::move(attributes)).add_result(std::move(result));
}

void Builder::add_region(Op& op, const std::vector<Type>& arguments, const Body& body) const {
  Region region;
  for (const Type& type : arguments) region.add_argument(type);
  Builder inner(region, location);
  region.yields = body(inner, region.argument_values());
  op.regions.push_back(std::move(region));
}

Value* Builder::constant(const Type& type, std::int64_t bits) {
  const int spare = 64 - bit_width(type.element);
  const auto cut = static_cast<std::int64_t>(static_cast<std::uint64_t>(bits) << spare >> spare);
  Value* scalar = value(Opcode::Constant, {}, Type{type.element}, {cut});
  return type.is_scalar() ? scalar : value(Opcode::Broadcast, {scalar}, type);
}

Value* Builder::range(std::int64_t start, std::int64_t count) {
  return value(Opcode::Range, {}, Type{Element::I32, {count}}, {start});
}

Value* Builder::positions(const Shape& shape, int axis) {
  Shape column(shape.size(), 1);
  column[axis] = shape[axis];
  return broadcast(reshape(range(0, shape[axis]), column), shape);
}

Value* Builder::elementwise(Opcode opcode, Values operands, Attributes attributes) {
  const Form form = info(opcode).form;
  Type type = operands[form == Form::Select ? 1 : 0]->type;
  if (form == Form::IntegerCompare || form == Form::FloatCompare) type.element = Element::Bool;
  return value(opcode, std::move(operands), std::move(type), std::move(attributes));
}

Value* Builder::broadcast(Value* a, const Shape& shape) {
  if (!a->type.is_scalar() && a->type.shape.size() < shape.size()) {
    Shape raised = a->type.shape;
    raised.insert(raised.begin(), shape.size() - raised.size(), 1);
    a = reshape(a, raised);
  }
  return a->type.shape == shape ? a : value(Opcode::Broadcast, {a}, Type{a->type.element, shape});
}

Value* Builder::reshape(Value* a, const Shape& shape) {
  return a->type.shape == shape ? a : value(Opcode::Reshape, {a}, Type{a->type.element, shape});
}

Value* Builder::transpose(Value* a, std::span<const std::int64_t> order) {
  Shape shape;
  for (const std::int64_t axis : order) shape.push_back(a->type.shape[axis]);
  return value(Opcode::Transpose, {a}, Type{a->type.element, shape}, {order.begin(), order.end()});
}

Values Builder::conditional(Value* condition, const Body& then_body, const Body& else_body) {
  Op& op = add(Opcode::If, {condition});
  add_region(op, {}, then_body);
  add_region(op, {}, else_body);
  for (const Value* yielded : op.regions[0].yields) op.add_result(yielded->type);
  return op.result_values();
}

Values Builder::reduce(const Values& tiles, const Attributes& axes, const Body& combine) {
  Shape kept;
  for (int axis = 0; axis < tiles[0]->type.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) kept.push_back(tiles[0]->type.shape[axis]);
  }
  Op& op = add(Opcode::Reduce, tiles, {}, axes);
  std::vector<Type> arguments(2 * tiles.size());
  for (std::size_t k = 0; k < tiles.size(); ++k) {
    arguments[k] = arguments[tiles.size() + k] = Type{tiles[k]->type.element};
    op.add_result(Type{tiles[k]->type.element, kept});
  }
  add_region(op, arguments, combine);
  return op.result_values();
}

std::vector<Type> types_of(std::span<Value* const> values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (const Value* value : values) types.push_back(value->type);
  return types;
}

}  // namespace tilec::ir
