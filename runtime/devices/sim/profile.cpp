#include "runtime/devices/sim/profile.h"

#include <algorithm>
#include <vector>

namespace tilec::devices::sim {
namespace {

constexpr unsigned kSectorBytes = 32;
constexpr unsigned kBanks = 32;
constexpr unsigned kBankBytes = 4;

/// The numbers of the aligned pieces of `piece_bytes` that the lanes touch, each once.
std::vector<Bits> touched_pieces(Lanes lanes, const Bits* addresses, unsigned bytes, unsigned piece_bytes) {
  std::vector<Bits> pieces;
  for_each_lane(lanes, [&](unsigned lane) {
    const Bits last = (addresses[lane] + bytes - 1) / piece_bytes;
    for (Bits piece = addresses[lane] / piece_bytes; piece <= last; ++piece) pieces.push_back(piece);
  });
  std::ranges::sort(pieces);
  pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
  return pieces;
}

}  // namespace

std::int64_t count_sectors(Lanes lanes, const Bits* addresses, unsigned bytes) {
  return std::ssize(touched_pieces(lanes, addresses, bytes, kSectorBytes));
}

std::int64_t count_bank_conflicts(Lanes lanes, const Bits* addresses, unsigned bytes) {
  // The hardware serves as many neighbouring lanes at once as could fill the banks.
  const unsigned together = std::clamp(kBanks * kBankBytes / bytes, 1U, kBanks);
  std::int64_t conflicts = 0;
  for (unsigned first = 0; first < kMostLanes; first += together) {
    std::array<int, kBanks> words = {};
    for (const Bits word : touched_pieces(lanes & low_bits(together) << first, addresses, bytes, kBankBytes)) {
      ++words[word % kBanks];
    }
    conflicts += std::max(0, std::ranges::max(words) - 1);
  }
  return conflicts;
}

}  // namespace tilec::devices::sim
