#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "tests/ahead/generated.h"
#include "tilec/tilec.h"

namespace tilec::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(CpuLaunchers, RunEachProgramOnceOnAnyNumberOfThreads) {
  Generated code(R"(
kernel void free(int* X, int x, int y) grid(x, y, 3) {
  atomic_add(X + (get_program_id(2) * y + get_program_id(1)) * x + get_program_id(0), 1);
})",
                 {"cpu"});
  for (const char* threads : {"1", "2", "7"}) {
    setenv("TILEC_THREADS", threads, 1);
    code.restart();
    std::vector<int> counts(std::size_t{101} * 7 * 3);
    EXPECT_EQ(code.call("tl_free", nullptr, counts.data(), 101, 7), 0);
    EXPECT_THAT(counts, Each(1));
  }
  unsetenv("TILEC_THREADS");
  EXPECT_STREQ(code.call<const char*>("tl_free_target"), "cpu");
}

TEST(CpuLaunchers, RefuseBrokenPromisesAndBadGrids) {
  const Generated code(R"(
kernel void k(align(16) int* X, multiple_of(3) int class, int by) grid(1, class / by) { atomic_add(X, class); }
kernel void gridless(int* X) { atomic_add(X, 1); })",
                       {"cpu"});
  alignas(16) std::array<int, 2> x = {};
  EXPECT_EQ(code.call("tl_k", nullptr, &x[1], 3, 1), kBrokenPromise);
  EXPECT_EQ(code.call("tl_k", nullptr, x.data(), 4, 1), kBrokenPromise);
  EXPECT_EQ(code.call("tl_k", nullptr, x.data(), 3, 0), kBadGrid);
  EXPECT_EQ(code.call("tl_k", nullptr, x.data(), -3, 1), kBadGrid);
  EXPECT_EQ(code.call("tl_k", nullptr, x.data(), 65538, 1), kBadGrid);
  EXPECT_EQ(code.call("tl_k", nullptr, x.data(), 3, 4), 0);
  EXPECT_EQ(code.call("tl_gridless", nullptr, x.data()), kBadGrid);
  EXPECT_THAT(x, Each(0));
  EXPECT_EQ(code.call("tl_k", nullptr, x.data(), -6, -3), 0);
  EXPECT_EQ(code.call("tl_gridless_on_grid", nullptr, 2L, 3L, 1L, &x[1]), 0);
  EXPECT_THAT(x, ElementsAre(-12, 6));
}

TEST(CpuLaunchers, EvaluateAGridAsTheLibraryDoes) {
  const std::string source = R"(
kernel void k(int* X, char a, uint b, long c, bool d)
    grid(1 + ((d && a != 0 ? c / a + c % a : b / 3 + b % 5) & 7), max(1, min(a, 3)) + (b >> 30) + (c >> 63 & 1),
         1 + (a < c) + (b <= 7u) + (((a * 5 - c) ^ (b << 2 | 1)) & 3)) {
  X[0 ... 3] = 0 ... 3 == 0 ? get_num_programs(0) : 0 ... 3 == 1 ? get_num_programs(1) : get_num_programs(2);
})";
  setenv("TILEC_THREADS", "1", 1);
  const Generated code(source, {"cpu"});
  const Kernel kernel = Module::from_source(source, {.specialize = false}).kernel("k", Device::open("cpu"));
  for (const std::int8_t a : std::array<std::int8_t, 4>{-128, -1, 0, 5}) {
    for (const std::uint32_t b : {0U, 7U, 0xfffffff1U}) {
      for (const std::int64_t c : {-1000L, 3L, 1L << 40}) {
        for (const bool d : {false, true}) {
          std::array<int, 3> expected = {};
          std::array<int, 3> found = {};
          kernel(expected.data(), a, b, c, d);
          EXPECT_EQ(code.call("tl_k", nullptr, found.data(), a, b, c, d), 0);
          EXPECT_EQ(found, expected);
        }
      }
    }
  }
  unsetenv("TILEC_THREADS");
}

TEST(CpuLaunchers, RoundNarrowFloatsAsTheLibraryDoes) {
  const Generated code(R"(
kernel void f16(half* X, half x) grid(1) { *X = x; }
kernel void bf16(bfloat16* X, bfloat16 x) grid(1) { *X = x; }
kernel void e4m3(float8_e4m3* X, float8_e4m3 x) grid(1) { *X = x; }
kernel void e5m2(float8_e5m2* X, float8_e5m2 x) grid(1) { *X = x; }
kernel void convert(half* H, bfloat16* B, double* D, float* F) grid(1) {
  int i[8] = 0 ... 8;
  F[i] = H[i] * H[i + 8] + B[i] * B[i + 8];
  H[i] = D[i]; B[i] = D[i]; H[i + 8] = F[i + 8]; B[i + 8] = F[i + 8];
})",
                       {"x86-64"});
  const auto check = [&](const std::string& name, ScalarType type, double largest) {
    for (int exponent = -140; exponent < 130; ++exponent) {
      for (const double fraction : {0.0, 1.0, -1.0625, 1.125, 1.1875, 1.375, 1 + 0x1p-8, 1 + 0x3p-11, 1.7, 1.9999}) {
        const double value = std::ldexp(fraction, exponent);
        std::uint64_t bits = 0;
        const int status = code.call(name, nullptr, &bits, value);
        if (std::abs(value) <= largest) ASSERT_EQ(bits, encode_floating(type, value)) << name << " " << value;
        if (std::abs(value) > largest * 1.1) ASSERT_EQ(status, kOutOfRange) << name << " " << value;
      }
    }
    std::uint64_t bits = 0;
    EXPECT_EQ(code.call(name, nullptr, &bits, std::numeric_limits<double>::quiet_NaN()), 0);
    EXPECT_TRUE(std::isnan(decode_floating(type, bits)));
  };
  check("tl_f16", ScalarType::Half, 65504);
  check("tl_bf16", ScalarType::BFloat16, 0x1.fep127);
  check("tl_e4m3", ScalarType::Float8E4M3, 448);
  check("tl_e5m2", ScalarType::Float8E5M2, 57344);
}

TEST(CpuLaunchers, GiveEachKernelItsOwnTables) {
  const Generated code(R"(
__constant__ int* table = alloc_const int[4];
kernel void a(int* X) grid(1) { X[0 ... 4] = table[0 ... 4]; }
kernel void b(int* X) grid(1) { X[0 ... 4] = table[0 ... 4] + 1; })",
                       {"cpu"});
  std::array x = {5, 6, 7, 8, 9};
  EXPECT_EQ(code.call("tl_a_fill_table", x.data(), x.size()), kOutOfRange);
  EXPECT_EQ(code.call("tl_a_fill_table", x.data(), std::size_t{3}), 0);
  EXPECT_EQ(code.call("tl_a", nullptr, x.data()), 0);
  EXPECT_THAT(x, ElementsAre(5, 6, 7, 0, 9));
  EXPECT_EQ(code.call("tl_b", nullptr, x.data()), 0);
  EXPECT_THAT(x, ElementsAre(1, 1, 1, 1, 9));
}

TEST(Launchers, DeclareConstWhatTheKernelOnlyReads) {
  EXPECT_THAT(launchers_for("kernel void k(const float* X, half* Y) { *Y = *X; }", {"cpu"}).header,
              HasSubstr("int tl_k(void* /* stream */, const float* /* float* X */, void* /* half* Y */);"));
}

TEST(Launchers, RefuseWhatOneHeaderCannotDeclare) {
  const auto refuses = [](const std::string& source, const std::vector<std::string>& targets, const char* phrase) {
    EXPECT_THAT([&] { launchers_for(source, targets); }, ThrowsMessage<Error>(HasSubstr(phrase)));
  };
  refuses("kernel void k() {}", {"cpu", "x86-64"}, "both CPUs");
  refuses("kernel void k() {}", {"sm_80", "sm_80"}, "listed twice");
  refuses("kernel void k() {} kernel void k_target() {}", {"cpu"}, "'tl_k_target'");
  refuses("kernel void k() {}\n#ifdef __CPU__\nkernel void l() {}\n#endif", {"cpu", "sm_80"}, "different kernels");
  refuses("#ifdef __CPU__\nkernel void k(int n) {}\n#else\nkernel void k(long n) {}\n#endif", {"cpu", "sm_80"},
          "different parameters for 'k'");
}

}  // namespace
}  // namespace tilec::test
