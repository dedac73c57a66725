#pragma once
// Floating-point formats in integer arithmetic, so that no result depends on the host's instructions.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "runtime/devices/sim/bits.h"

namespace tilec::devices::sim {

enum class Format : std::uint8_t { Half, Bfloat, Float, Double };

constexpr unsigned width_of(Format format) { return format == Format::Double ? 64 : format == Format::Float ? 32 : 16; }

constexpr unsigned mantissa_bits(Format format) {
  return format == Format::Half ? 10 : format == Format::Bfloat ? 7 : format == Format::Float ? 23 : 52;
}

constexpr Bits sign_bit(Format format) { return Bits{1} << (width_of(format) - 1); }
constexpr Bits infinity_bits(Format format) { return (sign_bit(format) - 1) & ~low_bits(mantissa_bits(format)); }

/// A denormal becomes a zero of its sign.
constexpr Bits flush(Format format, Bits bits) {
  return (bits & infinity_bits(format)) == 0 ? bits & sign_bit(format) : bits;
}

constexpr float as_float(Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
constexpr double as_double(Bits bits) { return std::bit_cast<double>(bits); }
constexpr Bits bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr Bits bits_of(double value) { return std::bit_cast<Bits>(value); }
constexpr Bits bits_of(bool value) { return value ? 1 : 0; }

inline double decode(Format format, Bits bits) {
  if (format == Format::Double) return as_double(bits);
  if (format == Format::Float) return as_float(bits);
  if (format == Format::Bfloat) return as_float(bits << 16);
  const Bits magnitude = bits & 0x7FFF;
  double value = static_cast<double>(magnitude) * 0x1p-24;
  if (magnitude >= 0x400) value = as_double((magnitude << 42) + (Bits{magnitude >= 0x7C00 ? 2016U : 1008U} << 52));
  return as_double(bits_of(value) | (bits & 0x8000) << 48);
}

/// Rounds once, to nearest even.
inline Bits encode(Format format, double value) {
  if (format == Format::Double) return bits_of(value);
  if (format == Format::Float) return bits_of(static_cast<float>(value));
  if (std::isnan(value)) return 0x7FFF;
  const int mantissa = static_cast<int>(mantissa_bits(format));
  const int least_exponent = format == Format::Half ? -14 : -126;
  const Bits bits = bits_of(value);
  const Bits sign = bits >> 63 << 15;
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023;
  const int dropped = 52 - mantissa + std::max(0, least_exponent - exponent);
  if (dropped > 53) return sign;
  const Bits significand = (bits & low_bits(52)) | Bits{1} << 52;
  const Bits rounded = (significand + low_bits(dropped - 1) + (significand >> dropped & 1)) >> dropped;
  const auto above_least = static_cast<Bits>(std::max(0, exponent - least_exponent));
  return sign | std::min((above_least << mantissa) + rounded, infinity_bits(format));
}

/// `a + b`, made odd if it is inexact, so that rounding it to a narrower format is the only rounding that shows.
inline double add_to_odd(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  const double error = (a - (sum - from_b)) + (b - from_b);
  if (!std::isfinite(sum) || error == 0 || (bits_of(sum) & 1) != 0) return sum;
  return as_double((error > 0) == (sum > 0) ? bits_of(sum) + 1 : bits_of(sum) - 1);
}

/// IEEE 754's minimumNumber and maximumNumber, which both vendors' instructions follow: -0 is below +0.
template <typename Real>
Real minimum_number(Real a, Real b) {
  return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
}
template <typename Real>
Real maximum_number(Real a, Real b) {
  return std::isnan(a) || b > a || (a == b && !std::signbit(b)) ? b : a;
}

/// What an approximating instruction gives for a `float` whose true value is `exact`: up to `ulps` units in the last
/// place away, or `absolute` if that is more. The error is fixed by `operand`. Results that need no rounding, such as
/// powers of two, stay exact.
inline Bits approximate(double exact, Bits operand, double ulps, double absolute = 0) {
  const auto rounded = static_cast<float>(exact);
  if (!std::isfinite(rounded) || rounded == exact) return bits_of(rounded);
  const double unit = std::max(as_double(bits_of(exact) & infinity_bits(Format::Double)) * 0x1p-23, 0x1p-149);
  // Half a unit is left for the rounding.
  const double reach = std::max(ulps * unit, absolute) - unit / 2;
  const double noise = static_cast<double>(static_cast<std::int64_t>(scramble(operand))) * 0x1p-63;
  const auto result = static_cast<float>(exact + noise * reach);
  const bool is_within = std::abs(result - exact) <= reach + unit / 2 && std::signbit(result) == std::signbit(rounded);
  return bits_of(is_within ? result : rounded);
}

}  // namespace tilec::devices::sim
