#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace tilec::typed {

struct Type;

/// What a pointer may do to its pointee.
enum class Access : std::uint8_t { Mutable, Const, ConstantMemory };

struct Member {
  std::string_view name;
  const Type* type = nullptr;
  std::int64_t offset = 0;
  /// Where its leaves start among the struct's.
  std::size_t first_leaf = 0;
  bool is_const = false;
};

/// One of the IR values that an element dissolves into.
struct Leaf {
  ir::Element element = ir::Element::I32;
  std::int64_t offset = 0;
};

/// An element type. Each exists once, so types are compared by address.
struct Type {
  enum class Kind : std::uint8_t {
    Bool,
    Integer,
    Floating,
    Pointer,
    Struct,
    Void,
    /// Of an expression whose mistake is already reported.
    Error,
    /// The last three exist only as arguments, and only while checking.
    Function,
    String,
    /// The default of a library function's optional parameter.
    Omitted,
  };

  Kind kind = Kind::Error;
  /// Empty for a pointer.
  std::string_view name;
  ir::Element element = ir::Element::I32;
  /// 0 for `void`, and for a struct until its definition ends.
  std::int64_t bytes = 0;
  bool is_unsigned = false;

  const Type* pointee = nullptr;
  Access access = Access::Mutable;

  std::vector<Member> members;
  std::map<std::string_view, std::size_t> member_numbers;
  std::vector<Leaf> member_leaves;
  std::int64_t member_alignment = 1;
  /// How many structs nest here.
  int depth = 0;

  bool is_bool() const { return kind == Kind::Bool; }
  bool is_integer() const { return kind == Kind::Integer; }
  bool is_integer_or_bool() const { return is_integer() || is_bool(); }
  bool is_floating() const { return kind == Kind::Floating; }
  bool is_float8() const { return is_floating() && bytes == 1; }
  bool is_arithmetic() const { return is_integer_or_bool() || is_floating(); }
  bool is_pointer() const { return kind == Kind::Pointer; }
  bool is_struct() const { return kind == Kind::Struct; }
  bool is_error() const { return kind == Kind::Error; }
  /// Whether a running kernel can hold one.
  bool is_value() const { return kind <= Kind::Struct; }

  std::int64_t alignment() const { return is_struct() ? member_alignment : bytes; }
  std::size_t leaf_count() const;
  std::vector<Leaf> leaves() const;
  const Member* find_member(std::string_view member) const;
};

extern const Type kBool, kChar, kShort, kInt, kLong, kUChar, kUShort, kUInt, kULong;
extern const Type kFloat8E4M3, kFloat8E5M2, kHalf, kBFloat16, kFloat, kDouble;
/// Of `0.1`: held in a double, and `float` to whoever asks.
extern const Type kWeak;
extern const Type kVoid, kError, kFunction, kString, kOmitted;

struct PredeclaredType {
  std::string_view name;
  const Type* type;
};
/// The type names that are not keywords.
const std::vector<PredeclaredType>& predeclared_types();

/// As in source: `const float*`.
std::string spelling(const Type& type);
/// Without `const` and `__constant__`.
std::string bare_spelling(const Type& type);

/// C's integer promotions; float8 becomes `float`.
const Type* promoted(const Type* type);
/// The usual arithmetic conversions. Two weak operands stay weak.
const Type* common_arithmetic_type(const Type* a, const Type* b);
/// What a variable takes from a value: a weak one gives `float`.
inline const Type* strengthened(const Type* type) { return type == &kWeak ? &kFloat : type; }

/// Lays the member out as C does, after the others.
void append_member(Type& record, std::string_view name, const Type& member);
void finish_struct(Type& record);

}  // namespace tilec::typed
