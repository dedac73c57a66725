#pragma once
#include <cstddef>
#include <vector>

#include "runtime/devices/sim/grid.h"
#include "runtime/devices/sim/memory.h"
#include "runtime/devices/sim/warp.h"

namespace tilec::devices::sim {

/// The warps and memory of one running program. When that has finished, it serves the next.
class Block {
 public:
  explicit Block(Grid& grid);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(const ProgramId& id);
  /// Runs a seeded choice of warp for a seeded time, and returns it.
  const Warp& take_turn();
  bool is_finished() const { return finished_ == warps_.size(); }

  Grid& grid() const { return grid_; }
  const ProgramId& id() const { return id_; }
  Memory& memory() { return memory_; }

 private:
  void pass_barrier();

  Grid& grid_;
  ProgramId id_ = {};
  Memory memory_;
  std::vector<Warp> warps_;
  std::vector<Warp*> ready_;
  std::size_t finished_ = 0;
};

}  // namespace tilec::devices::sim
