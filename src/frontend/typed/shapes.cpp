#include "frontend/typed/shapes.h"

#include <fmt/format.h>

#include <cstdint>

namespace tilec::typed {

std::optional<Shape> broadcast_together(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (std::size_t back = 1; back <= shorter.size(); ++back) {
    const std::int64_t extent = shorter[shorter.size() - back];
    std::int64_t& other = result[result.size() - back];
    if (other == 1) other = extent;
    if (extent != 1 && extent != other) return std::nullopt;
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  for (std::size_t back = 1; back <= from.size(); ++back) {
    const std::int64_t extent = from[from.size() - back];
    if (extent != 1 && (back > to.size() || extent != to[to.size() - back])) return false;
  }
  return true;
}

std::string describe(const Shape& shape) {
  return shape.empty() ? "a scalar" : fmt::format("[{}]", fmt::join(shape, ", "));
}

}  // namespace tilec::typed
