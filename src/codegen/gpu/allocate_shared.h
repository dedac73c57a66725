#pragma once
#include <cstdint>
#include <optional>
#include <string>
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
  /// For each `stage` and `ring`, and each operation that needs scratch memory.
  std::unordered_map<const ir::Op*, Extent> buffers;
  std::int64_t bytes = 0;

  struct Overflow {
    ir::Location location;
    /// Gives the bytes needed and available, and names the tiles.
    std::string message;
  };
  /// If the buffers do not fit the chip.
  std::optional<Overflow> overflow;
};

/// The alignment of shared memory's start, and of buffers that large: a swizzle repeats after eight lines of banks, and
/// hardware that applies one does so to the address.
constexpr std::int64_t kSharedAlignment = 1024;

/// Places the buffers, reusing those that are dead. Reuse costs a barrier, so small ones get space of their own while
/// that is cheap.
SharedMemory allocate_shared(const ir::Function& function, const Chip& chip);

}  // namespace tilec::codegen::gpu
