#pragma once
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/devices/sim/code.h"

namespace tilec::devices::sim {

/// A jump from step `from` to a step that is not after it.
struct BackEdge {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
};

/// Renumbers the registers of freshly translated code so that values which are never live together share one. That
/// keeps a warp of a long unrolled kernel within the host's cache. `back_edges` ascend by `from`.
void allocate_registers(Code& code, std::span<const std::pair<Register, Bits>> constants,
                        std::span<const BackEdge> back_edges);

}  // namespace tilec::devices::sim
