#pragma once
#include <cstdint>
#include <unordered_map>

#include "codegen/gpu/chip.h"
#include "ir/function.h"

namespace tilec::codegen::gpu {

/// Bytes of shared memory, from `begin` up to `end`.
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool overlaps(const Extent& other) const { return begin < other.end && other.begin < end; }
  friend bool operator==(const Extent&, const Extent&) = default;
};

struct SharedMemory {
  /// For each `stage`, and each operation that needs scratch memory.
  std::unordered_map<const ir::Op*, Extent> buffers;
  std::int64_t bytes = 0;
};

/// Places the buffers, reusing those that are dead. Reuse costs a barrier, so small ones get space of their own while
/// that is cheap. Throws support::SourceError, naming the tiles, if they do not fit the chip.
SharedMemory allocate_shared(const ir::Function& function, const Chip& chip);

}  // namespace tilec::codegen::gpu
