#pragma once
#include <bit>
#include <cstdint>

namespace tilec::devices::sim {

/// What one lane holds in one register: a value of up to 64 bits, zero-extended.
using Bits = std::uint64_t;
/// A set of lanes.
using Lanes = std::uint64_t;

inline constexpr unsigned kMostLanes = 64;
/// Stands for poison and undefined values. It is a NaN as a half, a bfloat, a float and a double.
inline constexpr Bits kGarbage = 0x7FFB'ADB1'7FDE'7FAD;

constexpr Bits low_bits(unsigned count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

constexpr std::int64_t sign_extend(Bits value, unsigned width) {
  return static_cast<std::int64_t>(value << (64 - width)) >> (64 - width);
}

constexpr bool has_lane(Lanes lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }
constexpr unsigned first_lane(Lanes lanes) { return std::countr_zero(lanes); }

template <typename Visit>
void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

/// The finishing step of SplitMix64: each bit of the result depends on every bit of `value`.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58'476D'1CE4'E5B9;
  value = (value ^ value >> 27) * 0x94D0'49BB'1331'11EB;
  return value ^ value >> 31;
}

}  // namespace tilec::devices::sim
