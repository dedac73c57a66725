#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/fixture/on_every_device.h"

namespace tilec::test {
namespace {

using testing::ElementsAre;

TILEC_TEST_ON_EVERY_DEVICE(Expressions);

TEST_P(Expressions, ASmallerLoadIsActiveEvenWhereTheBoundsCheckWraps) {
  const std::string source = R"(
kernel void k(int* X, int start, int limit) {
  int i[4] = start + 0 ... 4;
  @(i < limit) { int seen = X[0]; X[1 ... 5] = seen; }
})";
  const std::vector<int> input = {7, 0, 0, 0, 0};
  EXPECT_THAT(run(source, input, 5, 6), ElementsAre(7, 7, 0, 0, 0));
  EXPECT_THAT(run(source, input, INT_MAX - 1, 0), ElementsAre(7, 0, 0, 7, 7));
}

TEST_P(Expressions, TilesOfOneRepeatedValueRearrangeLikeAnyOthers) {
  const auto out = run(R"(
int twice(int n) { return 2 * n; }
kernel void k(int* X) {
  int same[2, 3] = X[1], rows[2, 3] = X[2 ... 4][:, newaxis];
  X[0 ... 12] = reshape(concat(twice(same), flip(rows, 0), 1), 12);
  rows[:, 1:] = same[:, :2] + cumsum(same, 1)[0, 1:];
  X[12 ... 18] = reshape(^rows, 6);
})",
                       iota<int>(18));
  EXPECT_THAT(out, ElementsAre(2, 2, 2, 3, 3, 3, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4));
}

TEST_P(Expressions, AMaskCoversAssignmentToPartOfAVariable) {
  const auto out = run(R"(
struct Pair { int key; char tag; };
kernel void k(int* X) {
  Pair p[2, 4] = Pair(reshape(X[0 ... 8], 2, 4), 0);
  @((0 ... 2) == 1) p[X[1]].key[::2] += 100;
  X[0 ... 8] = reshape(p.key, 8);
})",
                       iota<int>(8));
  EXPECT_THAT(out, ElementsAre(0, 1, 2, 3, 4, 5, 106, 7));
}

TEST_P(Expressions, BitcastTakesStructsApartByTheirBytes) {
  const auto out = run(R"(
struct Bytes { uchar low; bool flag; ushort high; };
kernel void k(uint* X) {
  Bytes b = bitcast<Bytes>(X[0]);
  X[1] = b.low + 1000 * b.flag;
  X[2] = bitcast<uint>(b);
  X[3] = bitcast<half2>(X[0]).y;
})",
                       std::vector<std::uint32_t>{0x42000705, 0, 0, 0});
  EXPECT_THAT(out, ElementsAre(0x42000705, 1005, 0x42000105, 3));
}

TEST_P(Expressions, Float8KeepsItsInfinityThroughAbsMinAndMax) {
  const auto out = run(R"(
kernel void k(uchar* X) {
  auto x = bitcast<float8_e5m2>(X[0 ... 2]);
  X[2 ... 4] = bitcast<uchar>(abs(x));
  X[4] = bitcast<uchar>(reduce_min(x));
})",
                       std::vector<std::uint8_t>{0xfc, 0x3c, 0, 0, 0});
  EXPECT_THAT(out, ElementsAre(0xfc, 0x3c, 0x7c, 0x3c, 0xfc));
}

TEST_P(Expressions, PrintfTakesStringsAndConstantWidths) {
  run(R"(kernel void k(int* X) { printf("%-4s|%*ld|%.2s%%|%u\n", "a%", 3, X[1], "xyz", -X[1]); })", iota<int>(2));
  EXPECT_EQ(printed, "a%  |  1|xy%|4294967295\n");
}

// A constant must be what the same expression gives at run time, for each pair of types and each operator.
class Constants : public OnEveryDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, Constants, testing::Values("interp"), test_name);

TEST_P(Constants, FoldAsTheyRun) {
  const std::vector<std::string> integers = {"bool", "char", "ushort", "int", "uint", "long", "ulong"};
  std::vector<std::string> types = {"float8_e4m3", "half", "bfloat16", "float", "double"};
  types.insert(types.end(), integers.begin(), integers.end());
  std::string body;
  std::size_t count = 0;
  for (std::size_t left = 0; left < types.size(); ++left) {
    for (std::size_t right = 0; right < types.size(); ++right) {
      std::vector<std::string> forms = {"{0} + {1}",        "{0} - {1}",  "{0} * {1}",     "{0} / {1}",
                                        "{0} > {1}",        "{0} == {1}", "min({0}, {1})", "max({0}, abs({1}))",
                                        "(typeof({1})){0}", "-{0}"};
      if (std::min(left, right) >= types.size() - integers.size()) {
        forms.insert(forms.end(), {"{0} % {1}", "cdiv({0}, {1})", "~{0} ^ {1}", "{0} >> ({1} & 7)"});
      }
      body += fmt::format("{{ const {0} a = -30001; const {1} b = 77.3; {0} x = a; {1} y = b;\n", types[left],
                          types[right]);
      for (const std::string& form : forms) {
        body += fmt::format("*O++ = {} == {};\n", "(" + fmt::format(fmt::runtime(form), "a", "b") + ")",
                            "(" + fmt::format(fmt::runtime(form), "x", "y") + ")");
      }
      body += "}\n";
      count += forms.size();
    }
  }
  EXPECT_EQ(run("kernel void k(int* O) {\n" + body + "}", std::vector<int>(count)), std::vector<int>(count, 1));
}

TEST_P(Expressions, TritonCNamesAtomicAddsByTheirType) {
  const auto out = run(R"(
kernel void k(float* X, half* H) {
  f32_atomic_add(X, 2);
  atomic_add_half_1x2(H + 0 ... 2, 3, 0 ... 2 > 0);
  X[1 + 0 ... 2] = H[0 ... 2];
})",
                       std::vector<float>{1, 9, 9}, std::vector<Half>(2, 1.0));
  EXPECT_EQ(out, (std::vector<float>{3, 1, 4}));
}

TEST_P(Expressions, AProductGivenToAVariableIsSummedBeforeAnythingIsAddedToIt) {
  // One at a time, each product would be lost in the large number, whose neighbours are 8 apart.
  const auto out = run(R"(
kernel void k(float* X, float large) {
  float a[4, 16] = X[reshape(0 ... 64, 4, 16)];
  float product[4, 4] = a @ trans(a);
  X[reshape(0 ... 16, 4, 4)] = (product + large) - large;
})",
                       std::vector<float>(64, 1), 1e8F);
  EXPECT_EQ(out[0], 16);
}

}  // namespace
}  // namespace tilec::test
