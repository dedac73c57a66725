#include "runtime/devices/cpu/scratch_memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <string>

#include "support/error.h"

namespace tilec::devices::cpu {
namespace {

constexpr std::size_t kPageBytes = std::size_t{4} << 10;
constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
/// From here a program's tiles fill much of the second-level cache, which is indexed by physical address. Scattered
/// pages would then crowd some of its sets.
constexpr std::size_t kHugePageThreshold = std::size_t{256} << 10;

}  // namespace

ScratchMemory::~ScratchMemory() { std::free(data_); }

void ScratchMemory::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return;
  const std::size_t page = bytes >= kHugePageThreshold ? kHugePageBytes : kPageBytes;
  const std::size_t rounded = (bytes + page - 1) / page * page;
  void* data = std::aligned_alloc(page, rounded);
  if (data == nullptr) {
    throw support::UserError("out of memory: each thread needs " + std::to_string(bytes) + " bytes for its tiles");
  }
  if (page == kHugePageBytes) madvise(data, rounded, MADV_HUGEPAGE);
  std::free(data_);
  data_ = data;
  bytes_ = rounded;
}

}  // namespace tilec::devices::cpu
