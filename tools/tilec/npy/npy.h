#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/tilec/npy/dtype.h"

namespace tilec::npy {

struct Array {
  Dtype dtype;
  std::vector<std::uint64_t> shape;
  /// Row by row and little-endian, whatever the dtype says.
  std::vector<std::byte> data;
};

/// Reads a .npy file of any version, byte order and element order. Throws FormatError; takes time and memory in
/// proportion to the file, whatever its header claims.
Array read(std::string_view file);

/// Row by row, in the dtype's byte order, and in the oldest version of the format that can hold the header.
std::string write(const Array& array);

}  // namespace tilec::npy
