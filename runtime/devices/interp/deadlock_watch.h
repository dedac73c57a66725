#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/devices/interp/frame.h"
#include "runtime/devices/interp/memory.h"

namespace tilec::devices::interp {

/// Tells when one run of a `while` loop cannot end. No other program is running, so that is when it comes back to a
/// state that it has been in. A wait that counts its tries never does; it is given up after kMostIdleTries.
class DeadlockWatch {
 public:
  /// Iterations in a row that change no memory, and in which atomics read what they read in the one before.
  static constexpr std::int64_t kMostIdleTries = 1 << 22;

  DeadlockWatch(const Memory& memory, const Frame& frame, std::span<const Slot> carried)
      : memory_(memory), frame_(frame), carried_(carried) {}

  /// Call after each iteration.
  bool is_stuck();

 private:
  bool has_idled_too_long();
  bool is_in_saved_state() const;
  void save_state();

  const Memory& memory_;
  const Frame& frame_;
  std::span<const Slot> carried_;
  std::uint64_t iterations_ = 0;

  std::uint64_t saved_contents_ = 0;
  std::vector<Word> saved_words_;

  std::int64_t idle_tries_ = 0;
  std::uint64_t last_contents_ = 0;
  std::uint64_t last_atomics_ = 0;
  std::uint64_t last_read_ = 0;
};

}  // namespace tilec::devices::interp
