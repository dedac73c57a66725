#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/opcode.h"
#include "ir/type.h"

namespace tilec::ir {

struct Op;

/// A place in the user's source. Code inlined from the library has the place of the user's call.
struct Location {
  /// Indexes Function::files.
  int file = 0;
  /// From 1; 0 if unknown.
  int line = 0;
  int column = 0;
};

/// A result of an operation, or an argument of a region. There are no use lists: a pass walks in order, and
/// rewrites operands through a ValueMap.
struct Value {
  Type type;
  /// Null for an argument.
  Op* definition = nullptr;
  /// Its position among the results or arguments.
  int index = 0;
  /// The variable that it was first given to, if any, for messages.
  std::string name;
};

using Values = std::vector<Value*>;

/// A list of operations. It sees the values defined before it in the regions around it.
struct Region {
  std::vector<std::unique_ptr<Value>> arguments;
  std::vector<std::unique_ptr<Op>> ops;
  Values yields;

  Value* add_argument(Type type);
  Value* argument(std::size_t index) const { return arguments[index].get(); }
  Values argument_values() const;
};

struct Op {
  Opcode opcode = Opcode::Constant;
  Values operands;
  std::vector<std::unique_ptr<Value>> results;
  std::vector<Region> regions;
  /// In the order that operations.def names them.
  std::vector<std::int64_t> attributes;
  /// Of `assert` and `print`.
  std::string text;
  Location location;

  Value* add_result(Type type);
  Value* result(std::size_t index = 0) const { return results[index].get(); }
  Values result_values() const;

  /// By the name in operations.def.
  std::int64_t attribute(std::string_view name) const;
  template <typename T>
  T attribute_as(std::string_view name) const {
    return static_cast<T>(attribute(name));
  }
  void set_attribute(std::string_view name, std::int64_t value);
  /// The attribute whose name ends in `...`.
  std::span<const std::int64_t> attribute_list() const;
};

/// The operation that defines `value`, if it has this opcode.
inline Op* defined_by(const Value* value, Opcode opcode) {
  return value->definition != nullptr && value->definition->opcode == opcode ? value->definition : nullptr;
}

/// The bits that every element holds, if `value` is a constant or a broadcast or reshape of one.
std::optional<std::uint64_t> constant_bits(const Value* value);
/// The same, sign-extended.
std::optional<std::int64_t> constant_integer(const Value* value);
inline bool is_all_true(const Value* mask) { return constant_bits(mask) == 1U; }

/// Never Nested: looks into regions. A `while` counts as writing, since it may not end.
Effect effect_of(const Op& op);

/// Visits each operation in order, before those in its regions.
void walk(const Region& region, const std::function<void(Op&)>& visit);

}  // namespace tilec::ir
