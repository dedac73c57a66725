#pragma once
#include <cstdint>

#include "ir/operation.h"

namespace tilec::analysis {

/// The attributes of a `remap`.
struct Remap {
  int axis = 0;
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t divisor = 1;

  static Remap of(const ir::Op& op) {
    return {op.attribute_as<int>("axis"), op.attribute("start"), op.attribute("step"), op.attribute("divisor")};
  }

  /// Whether each of `count` results has its source inside an axis of `extent`.
  bool stays_within(std::int64_t count, std::int64_t extent) const {
    const auto inside = [&](__int128 position) { return position >= 0 && position / divisor < extent; };
    return inside(start) && inside(start + static_cast<__int128>(step) * (count - 1));
  }
};

}  // namespace tilec::analysis
