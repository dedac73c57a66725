#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::npy {

/// Its text finishes a sentence about the file: "it is cut short: …".
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A NumPy element type.
struct Dtype {
  /// NumPy's letter: one of `b i u f c m M S U V`. A record is `V`.
  char kind = 'V';
  std::size_t bytes = 0;
  bool is_big_endian = false;
  /// Of a record, in order, with its padding.
  std::vector<Dtype> fields;
  /// Of a field that is an array: how many of this type it holds.
  std::size_t repeats = 1;
  /// Of a whole element: the Python literal that a header holds for it, in UTF-8.
  std::string literal;
};

/// From a header's `descr`, such as `'<f4'` or `[('key', '<i4'), ('', '|V4')]`. Throws FormatError.
Dtype parse_dtype(std::string_view literal);

/// As NumPy prints it: `float32`.
std::string name_of(const Dtype& dtype);

/// Turns whole elements from the dtype's byte order to little-endian, or back.
void swap_bytes(const Dtype& dtype, std::span<std::byte> elements);

/// Throws FormatError if the result is more than any file holds.
std::uint64_t multiply_sizes(std::uint64_t a, std::uint64_t b);

}  // namespace tilec::npy
