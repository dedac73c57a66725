#pragma once
#include <cstdint>
#include <vector>

#include "ir/type.h"

namespace tilec::transform {

/// The axes whose extent is not 1.
inline std::vector<int> long_axes(const ir::Shape& shape) {
  std::vector<int> axes;
  for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

/// Whether a reshape between these only adds and removes axes of extent 1.
inline bool differ_by_unit_axes(ir::Shape a, ir::Shape b) {
  std::erase(a, 1);
  std::erase(b, 1);
  return a == b;
}

/// How far apart neighbours along each axis are, row by row.
inline std::vector<std::int64_t> strides_of(const ir::Shape& shape) {
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (int axis = static_cast<int>(shape.size()) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

}  // namespace tilec::transform
