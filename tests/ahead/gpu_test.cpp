#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <tuple>

#include "tests/ahead/generated.h"
#include "tests/runtime/stand_in/driver.h"
#include "tilec/tilec.h"

namespace tilec::test {
namespace {

using testing::_;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kScale = R"(
kernel void scale(float* X, bool flip, half by, long N) grid(cdiv(N, WARP_SIZE), 2) {
  @(get_program_id(0) < N) X[get_program_id(0)] *= flip ? -by : by;
})";

class GpuLaunchers : public testing::Test {
 protected:
  GpuLaunchers() { use(STAND_IN_DRIVER, STAND_IN_DRIVER); }

  void use(const char* cuda, const char* hip) {
    driver = {};
    setenv("TILEC_CUDA_LIBRARY", cuda, 1);
    setenv("TILEC_HIP_LIBRARY", hip, 1);
  }

  int scale(const Generated& code, std::int64_t n = 100) { return code.call("tl_scale", &driver, &x, true, 1.5, n); }

  static constexpr const char* kAbsent = SCRATCH "/absent.so";
  StandIn& driver = stand_in();
  float x = 2;
};

TEST_F(GpuLaunchers, PassTheArgumentsGridAndStreamInTheCallersContext) {
  Generated code(kScale, {"sm_80"});
  driver.contexts = {StandIn::kCallersContext};
  driver.parameter_bytes = {8, 1, 2, 8};
  EXPECT_EQ(scale(code), 0);
  const CompiledKernel compiled = Module::from_source(kScale).compile({.target = "sm_80"}).kernels.at(0);
  EXPECT_THAT(driver.launch.sizes, ElementsAre(4, 2, 1, compiled.threads, 1, 1, compiled.shared_bytes));
  EXPECT_THAT(driver.launch.parameters, ElementsAre(std::bit_cast<std::uint64_t>(&x), 1, 0x3e00, 100));
  EXPECT_EQ(driver.launch.stream, &driver);
  EXPECT_EQ(driver.launch.context, StandIn::kCallersContext);
  EXPECT_EQ(driver.function, "scale");

  driver.calls.clear();
  EXPECT_EQ(scale(code), 0);
  EXPECT_EQ(scale(code, 0), 0);
  EXPECT_THAT(driver.calls, ElementsAre("cuLaunchKernel"));

  driver.contexts.clear();
  driver.failures["cuModuleLoadDataEx"] = 222;
  EXPECT_EQ(scale(code), 222);
  driver.failures.clear();
  EXPECT_EQ(scale(code), 0);
  EXPECT_EQ(driver.launch.context, StandIn::kPrimaryContext);
  EXPECT_TRUE(driver.contexts.empty());

  use(kAbsent, kAbsent);
  code.restart();
  EXPECT_EQ(scale(code), kNoDevice);
}

TEST_F(GpuLaunchers, PickATargetForEachGpu) {
  Generated code(kScale, {"cpu", "sm_90", "gfx942", "sm_86", "sm_80", "gfx1100"});
  driver.gpus = {{8, 0}, {8, 9}, {9, 0}, {10, 0}, {7, 5}};
  for (std::size_t gpu = 0; const std::string target : {"sm_80", "sm_86", "sm_90", "sm_86"}) {
    driver.contexts = {StandIn::kCallersContext + gpu++};
    EXPECT_EQ(scale(code), 0);
    EXPECT_THAT(driver.image, HasSubstr(".target " + target));
    EXPECT_EQ(code.call<const char*>("tl_scale_target"), target);
  }
  driver.contexts = {StandIn::kCallersContext + 4};
  EXPECT_EQ(scale(code), kNoDevice);

  use(kAbsent, STAND_IN_DRIVER);
  code.restart();
  driver.gpus = {{}, {.architecture = "gfx1100"}, {.architecture = "gfx950"}};
  EXPECT_EQ(scale(code), 0);
  EXPECT_EQ(driver.image, "\177ELF");
  EXPECT_EQ(driver.launch.sizes.at(0), 2);
  EXPECT_EQ(scale(code, 1L << 36), kBadGrid);
  driver.current_gpu = 1;
  EXPECT_EQ(scale(code), 0);
  EXPECT_EQ(driver.launch.sizes.at(0), 4);
  driver.current_gpu = 2;
  EXPECT_EQ(scale(code), kNoDevice);

  use(kAbsent, STAND_IN_ROCM_5);
  code.restart();
  EXPECT_STREQ(code.call<const char*>("tl_scale_target"), "gfx942");

  use(kAbsent, kAbsent);
  code.restart();
  EXPECT_EQ(scale(code, 1), 0);
  EXPECT_STREQ(code.call<const char*>("tl_scale_target"), "cpu");
}

TEST_F(GpuLaunchers, CopyTablesAfterEachFillAndPassNoReportBuffer) {
  Generated code(R"(
__constant__ int* table = alloc_const int[3];
kernel void k(int* X) grid(1) { printf("%d", *X); X[0 ... 3] = table[0 ... 3]; })",
                 {"sm_80", "gfx942"});
  const auto table = [&] { return std::span(std::bit_cast<const int*>(driver.launch.parameters.at(1)), 3); };
  for (const char* cuda : {STAND_IN_DRIVER, kAbsent}) {
    use(cuda, STAND_IN_DRIVER);
    code.restart();
    driver.parameter_bytes = {8, 8, 8};
    EXPECT_EQ(code.call("tl_k", nullptr, &x), 0);
    EXPECT_THAT(driver.launch.parameters, ElementsAre(_, _, 0));
    EXPECT_EQ(std::tuple(table()[0], table()[1], table()[2]), std::tuple(0, 0, 0));
    const std::array values = {4, 5};
    EXPECT_EQ(code.call("tl_k_fill_table", values.data(), values.size()), 0);
    EXPECT_EQ(code.call("tl_k", nullptr, &x), 0);
    EXPECT_EQ(std::tuple(table()[0], table()[1], table()[2]), std::tuple(4, 5, 0));
    driver.calls.clear();
    EXPECT_EQ(code.call("tl_k", nullptr, &x), 0);
    EXPECT_THAT(driver.calls, ElementsAre(HasSubstr("LaunchKernel")));
  }
}

TEST_F(GpuLaunchers, AskForSharedMemoryPastTheDefaultLimit) {
  const Generated code(R"(
tunable int NUM_WARPS = {16};
kernel void k(half* A, half* B, float* C) grid(1) {
  int r[128] = 0 ... 128;
  int at[128, 128] = r[:, newaxis] * 128 + r;
  C[at] = A[at] @ B[at];
})",
                       {"sm_80"});
  EXPECT_EQ(code.call("tl_k", nullptr, &x, &x, &x), 0);
  EXPECT_THAT(driver.calls, Contains("cuFuncSetAttribute"));
}

}  // namespace
}  // namespace tilec::test
