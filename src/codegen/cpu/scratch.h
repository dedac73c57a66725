#pragma once
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "codegen/cpu/fusion.h"

namespace tilec::codegen::cpu {

/// A place in a program's scratch memory, aligned to a cache line. A tile lies there row by row, a bool as a byte.
struct Buffer {
  std::int64_t offset = 0;

  friend bool operator==(const Buffer&, const Buffer&) = default;
};

/// Lays out scratch memory while a kernel is emitted.
class Scratch {
 public:
  /// Memory this far before and after any buffer can be read, so a vector that hangs over an end needs no mask.
  static constexpr std::int64_t kMarginBytes = 512;

  /// A buffer that is the caller's from `now` to `until`, inclusive. `now` never goes back.
  Buffer allocate(std::int64_t bytes, Time now, Time until);

  std::int64_t total_bytes() const { return top_ == kMarginBytes ? 0 : top_ + kMarginBytes; }

 private:
  std::int64_t top_ = kMarginBytes;
  /// Each buffer in use and its size, by the time that it ends.
  std::multimap<Time, std::pair<Buffer, std::int64_t>> taken_;
  /// By size. A kernel's tiles have few sizes, and the buffer freed last is the likeliest to be in cache.
  std::map<std::int64_t, std::vector<Buffer>> free_;
};

}  // namespace tilec::codegen::cpu
