#pragma once
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ir/operation.h"

namespace tilec::ir {

/// Appends operations to a region. It works out result types; checking them is the verifier's job.
class Builder {
 public:
  using Attributes = std::vector<std::int64_t>;
  /// Fills a region, given its arguments, and returns what it yields.
  using Body = std::function<Values(Builder&, const Values&)>;

  explicit Builder(Region& region, Location location = {}) : location(location), region_(&region) {}

  /// Given to each new operation.
  Location location;

  Region& region() const { return *region_; }
  Op& append(std::unique_ptr<Op> op);
  Op& add(Opcode opcode, Values operands, const std::vector<Type>& results = {}, Attributes attributes = {});
  Value* value(Opcode opcode, Values operands, Type result, Attributes attributes = {});
  /// Adds a region to `op` and fills it.
  void add_region(Op& op, const std::vector<Type>& arguments, const Body& body) const;

  /// `bits`, cut to the element's width, in every element of `type`.
  Value* constant(const Type& type, std::int64_t bits);
  Value* constant(Element element, std::int64_t bits) { return constant(Type{element}, bits); }
  Value* range(std::int64_t start, std::int64_t count);
  /// An i32 tile of `shape` in which each element is its own position along `axis`.
  Value* positions(const Shape& shape, int axis);

  /// Any elementwise operation but a cast, on operands of one shape.
  Value* elementwise(Opcode opcode, Values operands, Attributes attributes = {});
  Value* binary(Opcode opcode, Value* a, Value* b) { return elementwise(opcode, {a, b}); }
  /// `b` becomes a constant of `a`'s type.
  Value* with_constant(Opcode opcode, Value* a, std::int64_t b) { return binary(opcode, a, constant(a->type, b)); }
  Value* select(Value* condition, Value* a, Value* b) { return elementwise(Opcode::Select, {condition, a, b}); }
  Value* cast(Opcode opcode, Value* a, Element to) { return value(opcode, {a}, a->type.with_element(to)); }

  /// NumPy's broadcasting: adds leading axes as needed. Like `reshape`, returns `a` if it has that shape.
  Value* broadcast(Value* a, const Shape& shape);
  Value* reshape(Value* a, const Shape& shape);
  Value* transpose(Value* a, std::span<const std::int64_t> order);

  /// An `if`, whose results take the types that `then_body` yields.
  Values conditional(Value* condition, const Body& then_body, const Body& else_body);
  Values reduce(const Values& tiles, const Attributes& axes, const Body& combine);

 private:
  Region* region_;
};

std::vector<Type> types_of(std::span<Value* const> values);

}  // namespace tilec::ir
