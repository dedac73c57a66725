#include "runtime/devices/interp/deadlock_watch.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tilec::devices::interp {
namespace {

/// Short loops are not worth a copy of their tiles.
constexpr std::uint64_t kFirstSaved = 64;

}  // namespace

bool DeadlockWatch::is_stuck() {
  if (++iterations_ < kFirstSaved) return false;
  if (has_idled_too_long() || (iterations_ > kFirstSaved && is_in_saved_state())) return true;
  // Brent's method: saving at each power of two finds a cycle of any length.
  if (std::has_single_bit(iterations_)) save_state();
  return false;
}

bool DeadlockWatch::has_idled_too_long() {
  const std::uint64_t read = memory_.atomics_hash() - std::exchange(last_atomics_, memory_.atomics_hash());
  const bool read_the_same = read == std::exchange(last_read_, read) && read != 0;
  const bool changed_nothing = memory_.contents_hash() == std::exchange(last_contents_, memory_.contents_hash());
  idle_tries_ = read_the_same && changed_nothing ? idle_tries_ + 1 : 0;
  return idle_tries_ > kMostIdleTries;
}

bool DeadlockWatch::is_in_saved_state() const {
  if (memory_.contents_hash() != saved_contents_) return false;
  std::span<const Word> saved = saved_words_;
  for (const Slot& slot : carried_) {
    if (!std::ranges::equal(frame_[slot], saved.first(slot.size))) return false;
    saved = saved.subspan(slot.size);
  }
  return true;
}

void DeadlockWatch::save_state() {
  saved_contents_ = memory_.contents_hash();
  saved_words_.clear();
  for (const Slot& slot : carried_) saved_words_.insert(saved_words_.end(), frame_[slot].begin(), frame_[slot].end());
}

}  // namespace tilec::devices::interp
