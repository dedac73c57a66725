#include "runtime/devices/sim/block.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

namespace tilec::devices::sim {
namespace {

/// A turn is 1 to 2^15 steps, evenly by its logarithm: some warps creep while others run from barrier to barrier.
constexpr unsigned kTurnLengths = 16;

}  // namespace

Block::Block(Grid& grid) : grid_(grid), memory_(grid) {
  const unsigned size = grid.code.gpu.warp_size;
  for (unsigned index = 0; index * size < static_cast<unsigned>(grid.options.threads); ++index) {
    warps_.emplace_back(*this, index);
  }
}

void Block::start(const ProgramId& id) {
  id_ = id;
  finished_ = 0;
  memory_.start(id);
  for (Warp& warp : warps_) {
    warp.start();
    ready_.push_back(&warp);
  }
}

const Warp& Block::take_turn() {
  const std::uint64_t choice = grid_.random();
  Warp& warp = *ready_[choice / kTurnLengths % ready_.size()];
  warp.run(std::uint64_t{1} << choice % kTurnLengths);
  if (warp.state() == Warp::State::Ready) return warp;

  std::erase(ready_, &warp);
  if (warp.state() == Warp::State::Finished) ++finished_;
  if (is_finished()) {
    memory_.finish();
  } else if (ready_.empty()) {
    pass_barrier();
  }
  return warp;
}

void Block::pass_barrier() {
  const Warp& first = *std::ranges::find(warps_, Warp::State::AtBarrier, &Warp::state);
  for (const Warp& warp : warps_) {
    // AMD's barrier counts waves wherever they are. PTX's aligned one must be the same instruction in all.
    const bool is_elsewhere = &warp.step() != &first.step() && grid_.code.gpu.vendor == Vendor::Nvidia;
    if (warp.state() == Warp::State::Finished || is_elsewhere) {
      first.fail(FaultKind::Deadlock, 0,
                 fmt::format("divergent barrier: warp {} {}", warp.index(),
                             warp.state() == Warp::State::Finished
                                 ? "has ended"
                                 : "waits at another, at " + grid_.name_site(warp.step().site)));
    }
  }
  memory_.order().pass_barrier();
  for (Warp& warp : warps_) {
    warp.leave_barrier();
    ready_.push_back(&warp);
  }
}

}  // namespace tilec::devices::sim
