#include "runtime/tuning/comparison.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tilec::tuning {
namespace {

template <typename T>
Pointee pointee_of() {
  return {.scalar = scalar_type_of<T>(), .bytes = sizeof(T)};
}

template <typename T>
std::string difference(const std::vector<T>& found, const std::vector<T>& expected,
                       const Comparison& comparison = {{}, std::nullopt}, const Pointee& pointee = pointee_of<T>()) {
  return comparison.difference("Y", pointee, std::as_bytes(std::span(found)), std::as_bytes(std::span(expected)))
      .value_or("");
}

TEST(Comparison, IntegersMustBeEqual) {
  EXPECT_EQ(difference<std::int16_t>({1, -30000}, {1, -30001}, {{}, 0.5}), "Y[1] is -30000, not -30001");
}

TEST(Comparison, FloatsMayDifferByTheirTolerance) {
  EXPECT_EQ(difference<float>({1000.5F}, {1000}), "");
  EXPECT_EQ(difference<float>({1002}, {1000}), "Y[0] is 1002, not 1000");
  EXPECT_EQ(difference<float>({1002}, {1000}, {{}, 0.01}), "");
  EXPECT_NE(difference<float>({1000.5F}, {1000}, {{}, 0}), "");
  EXPECT_NE(difference<double>({1000.5}, {1000}), "");
  EXPECT_EQ(difference<Half>({1002}, {1000}), "");
}

TEST(Comparison, ASumThatCancelsIsJudgedByTheTypicalElementAndNotByAnOutlier) {
  EXPECT_EQ(difference<float>({10, 10, 10, -0.0001F}, {10, 10, 10, 0.0001F}), "");
  EXPECT_NE(difference<float>({1e30F, 10, 10, 11}, {1e30F, 10, 10, 10}), "");
}

TEST(Comparison, OnlyCoarseRoundingExcusesAThousandthOfTheTypicalElement) {
  Comparison comparison({}, std::nullopt);
  EXPECT_EQ(difference<float>({1, 1002, 1002}, {0.5, 1002, 1002}, comparison), "Y[0] is 1, not 0.5");
  comparison.expect_coarse_rounding();
  EXPECT_EQ(difference<float>({1, 1002, 1002}, {0.5, 1002, 1002}, comparison), "");
}

TEST(Comparison, NanEqualsOnlyNanAndInfinityOnlyItself) {
  EXPECT_EQ(difference<float>({NAN, INFINITY, -0.0F}, {-NAN, INFINITY, 0}), "");
  EXPECT_NE(difference<float>({NAN}, {1}), "");
  EXPECT_NE(difference<float>({1}, {NAN}), "");
  EXPECT_NE(difference<float>({1e38F}, {INFINITY}), "");
}

TEST(Comparison, AKernelThatIsGivenHalvesMayRoundAsTheyDo) {
  const Signature signature{.parameters = {{.pointee = pointee_of<Half>()}, {.pointee = pointee_of<float>()}}};
  EXPECT_EQ(difference<float>({1002}, {1000}, {signature, std::nullopt}), "");
}

TEST(Comparison, AStructGoesByItsMembersAndNotItsPadding) {
  struct Pair {
    float value;
    std::uint16_t tag;
    std::uint16_t padding;
  };
  const Pointee pair{.members = {{"value", ScalarType::Float, 0}, {"tag", ScalarType::UInt16, 4}}, .bytes = 8};
  const Comparison comparison({}, std::nullopt);
  EXPECT_EQ(difference<Pair>({{1.0001F, 2, 3}}, {{1, 2, 4}}, comparison, pair), "");
  EXPECT_EQ(difference<Pair>({{1, 5, 3}}, {{1, 2, 3}}, comparison, pair), "Y[0].tag is 5, not 2");
}

}  // namespace
}  // namespace tilec::tuning
