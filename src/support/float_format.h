#pragma once
#include <cstdint>

namespace tilec::support {

/// The floating types of the language. The 8-bit ones are OCP's: E4M3 has no infinity, and one NaN of each sign.
enum class FloatFormat : std::uint8_t { F8E4M3, F8E5M2, F16, BF16, F32, F64 };

/// The value of a bit pattern, exactly.
double decode_float(FloatFormat format, std::uint64_t bits);

/// The bit pattern of `value`, zero-extended: rounded once, to nearest even, with denormals kept. The 8-bit formats
/// saturate, infinities too. A NaN stays a NaN.
std::uint64_t encode_float(FloatFormat format, double value);
/// The same for integers, which a conversion through `double` would round twice.
std::uint64_t encode_signed(FloatFormat format, std::int64_t value);
std::uint64_t encode_unsigned(FloatFormat format, std::uint64_t value);

/// `value` as the format holds it.
inline double round_to(FloatFormat format, double value) { return decode_float(format, encode_float(format, value)); }

}  // namespace tilec::support
