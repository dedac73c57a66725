#include <string>
#include <utility>

#include "frontend/lower/lowerer.h"

namespace tilec::lower {

namespace {

Value* address_of(Emitter& emit, const typed::Leaf& leaf, Value* pointer, const Shape& shape) {
  if (leaf.offset != 0)
    pointer = emit.apply(Opcode::Offset, {pointer, emit.constant(ir::Element::I32, leaf.offset)}, {1});
  return emit.stretch(pointer, shape);
}

}  // namespace

Values Lowerer::load(const Expression& node, Value* own_mask, Value* pointer) {
  if (own_mask != nullptr) masks_.push(own_mask, *node.operands[0]);
  Value* mask = masks_.for_load(node);
  if (own_mask != nullptr) masks_.pop();
  return load_leaves(node, pointer, mask);
}

Values Lowerer::load_leaves(const Expression& node, Value* pointer, Value* mask) {
  accesses_.push_back({pointer, node.operands.back(), false, range_});
  mask = emit_.stretch(mask, node.shape);
  Values values;
  for (const typed::Leaf& leaf : node.type->leaves()) {
    const ir::Type stored{leaf.element == ir::Element::Bool ? ir::Element::I8 : leaf.element, node.shape};
    Value* bits = emit_.value(Opcode::Load, {address_of(emit_, leaf, pointer, node.shape), mask}, stored);
    values.push_back(emit_.from_stored(bits, leaf.element));
  }
  return values;
}

void Lowerer::store_leaves(const Expression& node, Value* pointer, const Values& value, Value* mask) {
  accesses_.push_back({pointer, node.operands.back(), true, range_});
  mask = emit_.stretch(mask, node.shape);
  auto next = value.begin();
  for (const typed::Leaf& leaf : node.type->leaves()) {
    Value* address = address_of(emit_, leaf, pointer, node.shape);
    emit_.add(Opcode::Store, {address, emit_.stretch(emit_.to_stored(*next++), node.shape), mask});
  }
}

Values Lowerer::atomic(const Expression& node, Values operands) {
  if (node.opcode != Opcode::AtomicStore) accesses_.push_back({operands[0], node.operands[0], false, range_});
  if (node.opcode != Opcode::AtomicLoad) accesses_.push_back({operands[0], node.operands[0], true, range_});
  Shape shape = node.shape;
  operands.back() = emit_.both(masks_.for_action(shape, node.range), operands.back());
  ir::Op& op = emit_.add(node.opcode, emit_.stretch(std::move(operands), node.shape), {}, node.attributes);
  if (node.type->is_value()) op.add_result({node.type->element, node.shape});
  return op.result_values();
}

void Lowerer::report(const Expression& node, Values operands) {
  Shape shape = node.shape;
  Value* mask = masks_.for_action(shape, node.range);
  if (node.kind == Kind::Assert) {
    Value* holds = is_constant(mask, true) ? operands[0] : emit_.either(emit_.negate(mask), operands[0]);
    check(holds, shape, ir::AssertKind::Assertion, std::string(node.text));
  } else if (!is_silent_) {
    operands.insert(operands.begin(), mask);
    emit_.add(Opcode::Print, emit_.stretch(std::move(operands), shape)).text = node.text;
  }
}

}  // namespace tilec::lower
