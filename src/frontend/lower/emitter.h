#pragma once
#include <cstdint>

#include "frontend/typed/tree.h"
#include "ir/builder.h"

namespace tilec::lower {

using ir::Opcode;
using ir::Shape;
using ir::Value;
using ir::Values;

/// An ir::Builder for values that are broadcast late: one may have any shape that broadcasts to the shape that it has
/// in the source, and is stretched only by an operation that needs it to be.
class Emitter : public ir::Builder {
 public:
  explicit Emitter(ir::Region& region, ir::Location at = {}) : ir::Builder(region, at) {}

  /// An elementwise operation, at the least shape that holds its operands.
  Value* apply(Opcode opcode, Values operands, Attributes attributes = {});
  Value* apply(Opcode opcode, Value* a, std::int64_t b) { return apply(opcode, {a, constant(a->type.element, b)}); }
  /// These three give an operand itself where a constant decides.
  Value* choose(Value* condition, Value* a, Value* b);
  Value* both(Value* a, Value* b);
  Value* either(Value* a, Value* b);
  Value* negate(Value* condition);

  /// Drops the leading extents of 1 that `shape` lacks.
  Value* trim(Value* a, const Shape& shape);
  /// Adds leading extents of 1 to a tile.
  Value* raise(Value* a, std::size_t rank);
  Value* stretch(Value* a, const Shape& shape) { return broadcast(trim(a, shape), shape); }
  Values stretch(Values values, const Shape& shape);
  /// Each element's index along `axis` of `shape`.
  Value* indices(const Shape& shape, int axis);

  Values zeros(const typed::Type& type);
  Value* real(ir::Element element, double number);
  /// The language's conversion, of a type that is not a struct.
  Value* convert(Value* a, const typed::Type& from, const typed::Type& to);
  /// Gives the leaves of `to` whose bytes in memory are those of `a`.
  Values reinterpret(const Values& a, const typed::Type& from, const typed::Type& to);
  /// A bool is a byte in memory.
  Value* to_stored(Value* a);
  Value* from_stored(Value* a, ir::Element element);

 private:
  Value* resize(Value* a, ir::Element to, bool is_unsigned);
  Value* bitcast(Value* a, ir::Element to);
  Value* is_nonzero(Value* a);
};

inline bool is_constant(const Value* value, bool truth) { return ir::constant_bits(value) == (truth ? 1U : 0U); }

}  // namespace tilec::lower
