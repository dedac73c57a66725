#include "frontend/lower/emitter.h"

#include <utility>

#include "ir/float_format.h"
#include "support/float_format.h"

namespace tilec::lower {

namespace {

using ir::Element;

Element integer_of_size(int bytes) {
  return bytes == 1 ? Element::I8 : bytes == 2 ? Element::I16 : bytes == 4 ? Element::I32 : Element::I64;
}

}  // namespace

Value* Emitter::apply(Opcode opcode, Values operands, Attributes attributes) {
  Shape shape;
  for (const Value* operand : operands) shape = typed::broadcast_together(shape, operand->type.shape).value();
  for (Value*& operand : operands) operand = broadcast(operand, shape);
  return elementwise(opcode, std::move(operands), std::move(attributes));
}

Value* Emitter::choose(Value* condition, Value* a, Value* b) {
  if (a == b || is_constant(condition, true)) return a;
  return is_constant(condition, false) ? b : apply(Opcode::Select, {condition, a, b});
}

Value* Emitter::both(Value* a, Value* b) {
  if (is_constant(a, true)) return b;
  return is_constant(b, true) ? a : apply(Opcode::And, {a, b});
}

Value* Emitter::either(Value* a, Value* b) {
  if (is_constant(a, false)) return b;
  return is_constant(b, false) ? a : apply(Opcode::Or, {a, b});
}

Value* Emitter::negate(Value* condition) {
  if (const auto bits = ir::constant_bits(condition)) return constant(Element::Bool, *bits == 0 ? 1 : 0);
  return apply(Opcode::Xor, condition, 1);
}

Value* Emitter::trim(Value* a, const Shape& shape) {
  const Shape& own = a->type.shape;
  if (own.size() <= shape.size()) return a;
  return reshape(a, Shape(own.end() - std::ssize(shape), own.end()));
}

Value* Emitter::raise(Value* a, std::size_t rank) {
  Shape shape = a->type.shape;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return reshape(a, shape);
}

Values Emitter::stretch(Values values, const Shape& shape) {
  for (Value*& value : values) value = stretch(value, shape);
  return values;
}

Value* Emitter::indices(const Shape& shape, int axis) {
  Shape column(shape.size() - axis, 1);
  column[0] = shape[axis];
  return reshape(range(0, shape[axis]), column);
}

Values Emitter::zeros(const typed::Type& type) {
  Values values;
  for (const typed::Leaf& leaf : type.leaves()) values.push_back(constant(leaf.element, 0));
  return values;
}

Value* Emitter::real(Element element, double number) {
  return constant(element, static_cast<std::int64_t>(support::encode_float(ir::float_format(element), number)));
}

Value* Emitter::resize(Value* a, Element to, bool is_unsigned) {
  const Element from = a->type.element;
  if (from == to) return a;
  if (ir::bit_width(from) > ir::bit_width(to)) return cast(Opcode::Narrow, a, to);
  return cast(is_unsigned ? Opcode::ZExt : Opcode::SExt, a, to);
}

Value* Emitter::bitcast(Value* a, Element to) { return a->type.element == to ? a : cast(Opcode::Bitcast, a, to); }

Value* Emitter::is_nonzero(Value* a) {
  if (ir::is_float8(a->type.element)) a = cast(Opcode::FConvert, a, Element::F32);
  return apply(ir::is_float(a->type.element) ? Opcode::FNe : Opcode::Ne, a, 0);
}

Value* Emitter::convert(Value* a, const typed::Type& from, const typed::Type& to) {
  if (from.element == to.element) {
    return &from == &typed::kUInt && &to == &typed::kInt ? cast(Opcode::Bitcast, a, to.element) : a;
  }
  if (to.is_bool()) return is_nonzero(a);
  if (from.is_pointer()) return resize(bitcast(a, Element::I64), to.element, true);
  if (to.is_pointer()) return bitcast(resize(a, Element::I64, from.is_unsigned), to.element);
  if (from.is_floating())
    return cast(to.is_floating() ? Opcode::FConvert : to.is_unsigned ? Opcode::FToU : Opcode::FToS, a, to.element);
  if (!to.is_floating()) return resize(a, to.element, from.is_unsigned);
  if (from.is_bool()) return choose(a, real(to.element, 1), real(to.element, 0));
  return cast(from.is_unsigned ? Opcode::UToF : Opcode::SToF, a, to.element);
}

Value* Emitter::to_stored(Value* a) {
  return a->type.element == Element::Bool ? cast(Opcode::ZExt, a, Element::I8) : a;
}

Value* Emitter::from_stored(Value* a, Element element) {
  return element == Element::Bool ? is_nonzero(a) : bitcast(a, element);
}

Values Emitter::reinterpret(const Values& a, const typed::Type& from, const typed::Type& to) {
  if (&from == &typed::kUInt && &to == &typed::kInt) return {convert(a[0], from, to)};
  const std::vector<typed::Leaf> sources = from.leaves();
  const auto end_of = [](const typed::Leaf& leaf) { return leaf.offset + ir::byte_size(leaf.element); };
  Values results;
  auto first = sources.begin();
  for (const typed::Leaf& leaf : to.leaves()) {
    const Element word = integer_of_size(ir::byte_size(leaf.element));
    while (first != sources.end() && end_of(*first) <= leaf.offset) ++first;
    // Leaves are aligned to their sizes, so of two that overlap, one lies within the other. Padding reads as zero.
    Value* bits = nullptr;
    for (auto source = first; source != sources.end() && source->offset < end_of(leaf); ++source) {
      Value* part = to_stored(a[source - sources.begin()]);
      const int size = ir::byte_size(source->element);
      if (size != ir::byte_size(word)) {
        part = bitcast(part, integer_of_size(size));
        if (source->offset < leaf.offset) part = apply(Opcode::LShr, part, 8 * (leaf.offset - source->offset));
        part = resize(part, word, true);
        if (source->offset > leaf.offset) part = apply(Opcode::Shl, part, 8 * (source->offset - leaf.offset));
      }
      bits = bits == nullptr ? part : apply(Opcode::Or, {bits, part});
    }
    if (bits != nullptr && leaf.element == Element::Bool) bits = bitcast(bits, word);
    results.push_back(bits != nullptr ? from_stored(bits, leaf.element) : constant(leaf.element, 0));
  }
  return results;
}

}  // namespace tilec::lower
