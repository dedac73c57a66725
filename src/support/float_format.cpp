#include "support/float_format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace tilec::support {
namespace {

constexpr int kDoubleMantissa = 52;
constexpr int kDoubleBias = 1023;

/// A format narrower than `float`. The last three are bit patterns without the sign.
struct Narrow {
  int exponent_bits;
  int mantissa_bits;
  std::uint64_t largest;
  std::uint64_t overflow;
  std::uint64_t nan;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr std::uint64_t sign() const { return std::uint64_t{1} << (exponent_bits + mantissa_bits); }
};

// In the order of FloatFormat.
constexpr std::array<Narrow, 4> kNarrow = {{{4, 3, 0x7e, 0x7e, 0x7f},
                                            {5, 2, 0x7b, 0x7b, 0x7f},
                                            {5, 10, 0x7bff, 0x7c00, 0x7e00},
                                            {8, 7, 0x7f7f, 0x7f80, 0x7fc0}}};

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + kDoubleBias) << kDoubleMantissa);
}

double decode_magnitude(const Narrow& format, std::uint64_t bits) {
  const std::uint64_t unit = std::uint64_t{1} << format.mantissa_bits;
  if (bits > format.largest) {
    return bits % unit == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  const int field = static_cast<int>(bits >> format.mantissa_bits);
  const std::uint64_t significand = (bits & (unit - 1)) + (field == 0 ? 0 : unit);
  return static_cast<double>(significand) * power_of_two(std::max(field, 1) - format.bias() - format.mantissa_bits);
}

std::uint64_t encode_magnitude(const Narrow& format, double magnitude) {
  if (std::isnan(magnitude)) return format.nan;
  const auto bits = std::bit_cast<std::uint64_t>(magnitude);
  const int field = static_cast<int>(bits >> kDoubleMantissa) - kDoubleBias + format.bias();
  const int dropped = kDoubleMantissa - format.mantissa_bits + std::max(1 - field, 0);
  if (dropped > kDoubleMantissa + 1) return 0;

  const std::uint64_t unit = std::uint64_t{1} << kDoubleMantissa;
  const std::uint64_t significand = (bits & (unit - 1)) + unit;
  const std::uint64_t just_under_half = (std::uint64_t{1} << (dropped - 1)) - 1;
  const std::uint64_t rounded = (significand + just_under_half + (significand >> dropped & 1)) >> dropped;
  // The leading bit adds one to the exponent field, and so does a carry out of the mantissa.
  const std::uint64_t result = (static_cast<std::uint64_t>(std::max(field - 1, 0)) << format.mantissa_bits) + rounded;
  return result > format.largest ? format.overflow : result;
}

/// A double that every narrower format rounds as it would `value`: the bits that do not fit leave a trace in the
/// last one that does.
double round_to_odd(std::uint64_t value) {
  const int dropped = std::max(64 - std::countl_zero(value) - (kDoubleMantissa + 1), 0);
  const std::uint64_t kept = value >> dropped;
  const std::uint64_t inexact = kept << dropped != value ? 1 : 0;
  return static_cast<double>((kept | inexact) << dropped);
}

}  // namespace

double decode_float(FloatFormat format, std::uint64_t bits) {
  if (format == FloatFormat::F64) return std::bit_cast<double>(bits);
  if (format == FloatFormat::F32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const Narrow& narrow = kNarrow[static_cast<int>(format)];
  const double magnitude = decode_magnitude(narrow, bits & (narrow.sign() - 1));
  return (bits & narrow.sign()) != 0 ? -magnitude : magnitude;
}

std::uint64_t encode_float(FloatFormat format, double value) {
  if (format == FloatFormat::F64) return std::bit_cast<std::uint64_t>(value);
  if (format == FloatFormat::F32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  const Narrow& narrow = kNarrow[static_cast<int>(format)];
  return (std::signbit(value) ? narrow.sign() : 0) | encode_magnitude(narrow, std::fabs(value));
}

std::uint64_t encode_signed(FloatFormat format, std::int64_t value) {
  if (format == FloatFormat::F64) return encode_float(format, static_cast<double>(value));
  const auto bits = static_cast<std::uint64_t>(value);
  return encode_float(format, value < 0 ? -round_to_odd(-bits) : round_to_odd(bits));
}

std::uint64_t encode_unsigned(FloatFormat format, std::uint64_t value) {
  return encode_float(format, format == FloatFormat::F64 ? static_cast<double>(value) : round_to_odd(value));
}

}  // namespace tilec::support
