#pragma once
#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "runtime/devices/sim/bits.h"

namespace tilec::devices::sim {

/// A line of the kernel's source. The line is 0 where the IR gives none.
struct Site {
  std::string file;
  int line = 0;

  friend auto operator<=>(const Site&, const Site&) = default;
};

/// What takes time on hardware. Instructions count once for each warp that runs them.
enum class Cost : std::uint8_t { GlobalSectors, GlobalBytes, BankConflicts, Barriers, Shuffles, MatrixInstructions };
inline constexpr std::array<std::string_view, 6> kCostNames = {"global_sectors", "global_bytes", "bank_conflicts",
                                                               "barriers",       "shuffles",     "matrix_instructions"};

/// Indexed by Cost.
using Costs = std::array<std::int64_t, kCostNames.size()>;
using Profile = std::map<Site, Costs>;

/// How many 32-byte sectors one instruction touches, if each of `lanes` moves `bytes` at its address.
std::int64_t count_sectors(Lanes lanes, const Bits* addresses, unsigned bytes);

/// How many extra cycles such an instruction takes in a shared memory of 32 banks of 4 bytes.
std::int64_t count_bank_conflicts(Lanes lanes, const Bits* addresses, unsigned bytes);

}  // namespace tilec::devices::sim
