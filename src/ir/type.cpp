#include "ir/type.h"

#include <fmt/format.h>

#include <array>
#include <functional>
#include <numeric>

#include "ir/layout.h"

namespace tilec::ir {
namespace {

struct ElementInfo {
  std::string_view name;
  int bits;
};

// In the order of Element.
constexpr std::array<ElementInfo, 12> kElements = {{{"bool", 1},
                                                    {"i8", 8},
                                                    {"i16", 16},
                                                    {"i32", 32},
                                                    {"i64", 64},
                                                    {"f8e4m3", 8},
                                                    {"f8e5m2", 8},
                                                    {"f16", 16},
                                                    {"bf16", 16},
                                                    {"f32", 32},
                                                    {"f64", 64},
                                                    {"ptr", 64}}};

}  // namespace

int bit_width(Element element) { return kElements[static_cast<int>(element)].bits; }

int byte_size(Element element) { return (bit_width(element) + 7) / 8; }

std::string_view name_of(Element element) { return kElements[static_cast<int>(element)].name; }

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

bool operator==(const Type& a, const Type& b) {
  const bool same_layout = a.layout == b.layout || (a.layout && b.layout && *a.layout == *b.layout);
  return a.element == b.element && a.shape == b.shape && same_layout;
}

std::string to_string(const Type& type) {
  std::string text(name_of(type.element));
  if (!type.is_scalar()) text += fmt::format("[{}]", fmt::join(type.shape, ", "));
  if (type.layout) text += to_string(*type.layout);
  return text;
}

}  // namespace tilec::ir
