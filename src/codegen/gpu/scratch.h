#pragma once
#include <cstdint>
#include <vector>

#include "codegen/gpu/layouts.h"

namespace tilec::codegen::gpu {

/// The shared memory through which the warps of a reduce or scan pass their partial results, or the thread that did
/// an atomic passes its result to the others that hold the element. The operation writes it, waits at one barrier,
/// and reads it.
struct Scratch {
  /// The bits that tell the slots apart, from the fastest. Threads that differ in other bits hold the same value.
  Bases slots;
  /// The start of each result's array of slots.
  std::vector<std::int64_t> offsets;
  /// 0 if the operation needs none.
  std::int64_t bytes = 0;
};

/// For a reduce, scan or atomic whose operands have `layout`.
Scratch scratch_for(const ir::Op& op, const Layout& layout);

/// The bits of a scan's axis from its first warp bit on, which are settled through the scratch memory.
Bits bits_across_warps(Bits axis, const Layout& layout);

}  // namespace tilec::codegen::gpu
