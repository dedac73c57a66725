#pragma once
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "runtime/devices/checking/checked_memory.h"
#include "runtime/devices/device.h"
#include "runtime/devices/sim/code.h"
#include "runtime/devices/sim/simulator.h"

namespace tilec::devices::sim {

using ProgramId = checking::ProgramOrder::ProgramId;

/// What the blocks of one launch share.
struct Grid {
  Grid(const Code& code, const Launch& launch, const Options& options);

  /// Global memory has changed, or a program has ended.
  void note_progress() { stalled_turns = idle_atomics = 0; }

  /// `FILE:LINE`
  std::string name_site(std::uint32_t site) const;

  const Code& code;
  const Launch& launch;
  const Options& options;
  std::mt19937_64 random;
  checking::CheckedMemory memory;
  /// The hidden kernel arguments of AMD's code object version 5.
  Table hidden_arguments;
  /// By site. Empty unless the launch is profiled.
  std::vector<Costs> costs;
  /// Turns since global memory last changed or any warp did more than spin.
  int stalled_turns = 0;
  /// Atomic instructions since global memory last changed or a program ended.
  int idle_atomics = 0;
};

}  // namespace tilec::devices::sim
