#include "support/print_format.h"

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <vector>

namespace tilec::support {
namespace {

using Words = std::vector<std::uint64_t>;

TEST(PrintFormat, ConvertsAsC) {
  const auto minus_three = static_cast<std::uint64_t>(-3);
  EXPECT_EQ(format_print("%d|%5d|%-4d|%03d|%#x|%u|%c|%%|%p\n", Words{minus_three, 1, 2, 3, 255, 1ULL << 63, 65, 16}),
            "-3|    1|2   |003|0xff|9223372036854775808|A|%|0x10\n");
  const auto third = std::bit_cast<std::uint64_t>(1.0 / 3);
  EXPECT_EQ(format_print("%f %+.2f %e %.3g", Words(4, third)), "0.333333 +0.33 3.333333e-01 0.333");
}

TEST(PrintFormat, RefusesWhatCouldReachMemory) {
  for (const char* format : {"%s", "%n", "%*d", "%ld", "%1$d", "50%"}) EXPECT_FALSE(print_arguments(format)) << format;
}

TEST(PrintFormat, BoundsTheWidth) { EXPECT_EQ(format_print("%99999999999d", Words{1}).size(), 4096U); }

}  // namespace
}  // namespace tilec::support
