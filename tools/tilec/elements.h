#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tilec/kernel.h"
#include "tools/tilec/npy/npy.h"

namespace tilec::tool {

// A buffer's elements: how they travel in .npy files, are made up, and are shown.

/// The dtype that a new buffer of these is written with.
npy::Dtype dtype_for(const Pointee& pointee);
/// Whether an array may stand for a buffer of these.
bool carries(const npy::Array& array, const Pointee& pointee);

enum class Pattern : std::uint8_t { Zeros, Ones, Iota, Random };

std::optional<Pattern> find_pattern(std::string_view word);

/// Makes a buffer's elements, piece by piece. Each member of a struct follows the pattern.
class Generator {
 public:
  /// `name` seeds it, so that two random buffers differ, and each is the same on every run.
  Generator(Pattern pattern, const Pointee& pointee, std::string_view name);

  /// Fills whole elements, whose padding must already be zero.
  void next(std::span<std::byte> elements);

 private:
  std::uint64_t bits_for(ScalarType type);

  Pattern pattern_;
  std::vector<Member> members_;
  std::size_t element_bytes_;
  std::uint64_t index_ = 0;
  std::mt19937_64 random_;
};

/// Nested lists, a row to a line, with every element. Later lines start with `indent` spaces.
std::string format_elements(const npy::Array& array, const Pointee& pointee, std::size_t indent);

}  // namespace tilec::tool
