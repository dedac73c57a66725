#include "support/float_format.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>

namespace tilec::support {
namespace {

using enum FloatFormat;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(FloatFormat, DecodesKnownPatterns) {
  EXPECT_EQ(decode_float(F8E4M3, 0x7e), 448);
  EXPECT_EQ(decode_float(F8E4M3, 0x01), 0x1p-9);
  EXPECT_TRUE(std::isnan(decode_float(F8E4M3, 0xff)));
  EXPECT_EQ(decode_float(F8E5M2, 0x7b), 57344);
  EXPECT_EQ(decode_float(F8E5M2, 0xfc), -kInfinity);
  EXPECT_EQ(decode_float(F16, 0x7bff), 65504);
  EXPECT_EQ(decode_float(F16, 0x8001), -0x1p-24);
  EXPECT_EQ(decode_float(BF16, 0x3fc0), 1.5);
  EXPECT_EQ(decode_float(BF16, 0x0001), 0x1p-133);
}

TEST(FloatFormat, RoundsEveryMidpointToEvenAndItsNeighboursAway) {
  for (const FloatFormat format : {F8E4M3, F8E5M2, F16, BF16}) {
    for (std::uint64_t bits = 0; std::isfinite(decode_float(format, bits + 1)); ++bits) {
      const double middle = (decode_float(format, bits) + decode_float(format, bits + 1)) / 2;
      ASSERT_EQ(encode_float(format, decode_float(format, bits)), bits);
      ASSERT_EQ(encode_float(format, std::nextafter(middle, 0.0)), bits);
      ASSERT_EQ(encode_float(format, middle), bits + bits % 2);
      ASSERT_EQ(encode_float(format, std::nextafter(middle, kInfinity)), bits + 1);
    }
  }
}

TEST(FloatFormat, OnlyFloat8Saturates) {
  EXPECT_EQ(round_to(F16, 65519.9), 65504);
  EXPECT_EQ(round_to(F16, 65520), kInfinity);
  EXPECT_EQ(round_to(BF16, -1e300), -kInfinity);
  EXPECT_EQ(round_to(F8E4M3, 480), 448);
  EXPECT_EQ(round_to(F8E5M2, -kInfinity), -57344);
  for (const FloatFormat format : {F8E4M3, F8E5M2, F16, BF16}) EXPECT_TRUE(std::isnan(round_to(format, std::nan(""))));
}

TEST(FloatFormat, RoundsWideIntegersOnce) {
  const std::int64_t just_past_a_midpoint = (std::int64_t{1} << 62) + (std::int64_t{1} << 54) + 1;
  EXPECT_EQ(decode_float(BF16, encode_signed(BF16, -just_past_a_midpoint)), -0x1.02p62);
  EXPECT_EQ(decode_float(F32, encode_unsigned(F32, 0x8000008000000001)), 0x1.000002p63);
  EXPECT_EQ(decode_float(F32, encode_signed(F32, INT64_MIN)), -0x1p63);
  EXPECT_EQ(decode_float(F64, encode_unsigned(F64, UINT64_MAX)), 0x1p64);
}

}  // namespace
}  // namespace tilec::support
