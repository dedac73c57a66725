#include "codegen/cpu/scratch.h"

#include <algorithm>

#include "codegen/cpu/compile.h"

namespace tilec::codegen::cpu {

Buffer Scratch::allocate(std::int64_t bytes, Time now, Time until) {
  while (!taken_.empty() && taken_.begin()->first < now) {
    const auto [buffer, size] = taken_.extract(taken_.begin()).mapped();
    free_[size].push_back(buffer);
  }
  const std::int64_t size = (bytes + kScratchAlignment - 1) / kScratchAlignment * kScratchAlignment;
  std::vector<Buffer>& spare = free_[size];
  if (spare.empty()) spare.push_back({std::exchange(top_, top_ + size)});
  const Buffer buffer = spare.back();
  spare.pop_back();
  taken_.emplace(std::max(now, until), std::pair(buffer, size));
  return buffer;
}

}  // namespace tilec::codegen::cpu
