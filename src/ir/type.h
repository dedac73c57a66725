#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::ir {

/// Integers have no sign; operations do. A pointer is a 64-bit address with no pointee type.
enum class Element : std::uint8_t { Bool, I8, I16, I32, I64, F8E4M3, F8E5M2, F16, BF16, F32, F64, Pointer };

constexpr bool is_integer(Element element) { return element >= Element::I8 && element <= Element::I64; }
constexpr bool is_float(Element element) { return element >= Element::F8E4M3 && element <= Element::F64; }
constexpr bool is_float8(Element element) { return element == Element::F8E4M3 || element == Element::F8E5M2; }

/// 1 for Bool.
int bit_width(Element element);
/// 1 for Bool.
int byte_size(Element element);
std::string_view name_of(Element element);

/// Extents, outermost first. Empty for a scalar.
using Shape = std::vector<std::int64_t>;

std::int64_t element_count(const Shape& shape);

class Layout;

struct Type {
  Element element = Element::I32;
  Shape shape;
  /// Where a GPU keeps each element. Null for scalars, and until the GPU passes choose it.
  std::shared_ptr<const Layout> layout;

  int rank() const { return static_cast<int>(shape.size()); }
  bool is_scalar() const { return shape.empty(); }
  std::int64_t size() const { return element_count(shape); }
  Type with_element(Element other) const { return {other, shape, layout}; }

  friend bool operator==(const Type& a, const Type& b);
};

/// As in IR text: `f32`, `ptr[64, 32]`.
std::string to_string(const Type& type);

}  // namespace tilec::ir
