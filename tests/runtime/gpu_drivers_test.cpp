#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/runtime/allocation_count.h"
#include "tests/runtime/stand_in/driver.h"
#include "tilec/tilec.h"

namespace tilec::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr const char* kScale = R"(
kernel void scale(float* X, bool flip, half by, long N) grid(cdiv(N, 256), 2) {
  int i[256] = get_program_id(0) * 256 + 0 ... 256;
  @(i < N) X[i] *= flip ? -by : by;
})";

template <typename... Phrases>
auto fails_with(const Phrases&... phrases) {
  return ThrowsMessage<Error>(AllOf(HasSubstr(phrases)...));
}

class WithStandIn : public testing::Test {
 protected:
  WithStandIn() {
    driver = {};
    setenv("TILEC_CUDA_LIBRARY", STAND_IN_DRIVER, 1);
    setenv("TILEC_HIP_LIBRARY", STAND_IN_DRIVER, 1);
  }
  ~WithStandIn() override {
    EXPECT_EQ(driver.live_objects, 0) << "a context, buffer, module or event was not given back";
    unsetenv("TILEC_CUDA_LIBRARY");
    unsetenv("TILEC_HIP_LIBRARY");
  }

  static Kernel scale_on(const Device& device, const ModuleOptions& options = {}) {
    return Module::from_source(kScale, options).kernel("scale", device);
  }

  template <typename Work>
  std::vector<std::string> calls_of(const Work& work) {
    driver.calls.clear();
    work();
    return driver.calls;
  }

  StandIn& driver = stand_in();
};

using Cuda = WithStandIn;
using Hip = WithStandIn;
using AutoDevice = WithStandIn;

class EitherVendor : public WithStandIn, public testing::WithParamInterface<std::string> {
 protected:
  std::string pick(const char* for_cuda, const char* for_hip) const {
    return GetParam() == "cuda" ? for_cuda : for_hip;
  }
  std::string load() const { return pick("cuModuleLoadDataEx", "hipModuleLoadData"); }
  std::string get_function() const { return pick("cuModuleGetFunction", "hipModuleGetFunction"); }
  std::string launch() const { return pick("cuLaunchKernel", "hipModuleLaunchKernel"); }
  std::string wait_for_stream() const { return pick("cuStreamSynchronize", "hipStreamSynchronize"); }
  std::string wait_for_device() const { return pick("cuCtxSynchronize", "hipDeviceSynchronize"); }
  std::string fill() const { return pick("cuMemsetD8_v2", "hipMemset"); }

  const Device device = Device::open(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Drivers, EitherVendor, testing::Values("cuda", "hip"),
                         [](const auto& info) { return info.param; });

TEST_P(EitherVendor, BuffersStartAsZerosAndDownloadsWaitForEveryStream) {
  Buffer<int> buffer;
  EXPECT_THAT(calls_of([&] { buffer = device.allocate<int>(3); }),
              ElementsAre(pick("cuMemAlloc_v2", "hipMalloc"), fill(), wait_for_stream()));
  buffer.upload(std::vector{7}, 1);
  EXPECT_THAT(calls_of([&] { EXPECT_THAT(buffer.download(), ElementsAre(0, 7, 0)); }),
              ElementsAre(wait_for_device(), pick("cuMemcpyDtoHAsync_v2", "hipMemcpyAsync from"), wait_for_stream()));
  EXPECT_NE(device.allocate<int>(0).data(), nullptr);
}

TEST_P(EitherVendor, ALaunchPassesTheGridTheStreamAndEachParameterInItsOwnWidth) {
  const Buffer<float> x = device.allocate<float>(1000);
  int stream = 0;
  driver.parameter_bytes = {8, 1, 2, 8};
  const Kernel scale = scale_on(device);
  EXPECT_THAT(calls_of([&] { scale.launch({.stream = &stream}, x, true, 1.5, 1000); }),
              ElementsAre(load(), get_function(), launch()));
  EXPECT_THAT(driver.image, HasSubstr(pick(".entry scale", "ELF")));
  EXPECT_EQ(driver.function, "scale");
  EXPECT_THAT(driver.launch.sizes, ElementsAre(4, 2, 1, GetParam() == "cuda" ? 128 : 256, 1, 1, 0));
  EXPECT_EQ(driver.launch.stream, &stream);
  EXPECT_THAT(driver.launch.parameters, ElementsAre(std::bit_cast<std::uint64_t>(x.data()), 1, 0x3e00, 1000));
  EXPECT_THAT(calls_of([&] { scale(x, true, 1.5, 0); }), IsEmpty());
}

TEST_P(EitherVendor, APreparedLaunchIsOneCallAndAllocatesNothing) {
  const Buffer<float> x = device.allocate<float>(1000);
  const Kernel scale = scale_on(device);
  scale.prepare(x, false, 2, 999);
  EXPECT_THAT(calls_of([&] { scale(x, true, 3, 998); }), ElementsAre(launch()));
  driver.records = false;
  const std::int64_t before = allocation_count();
  scale(x, true, 3, 997);
  EXPECT_EQ(allocation_count(), before);
  scale(x, true, 3, 992);
  EXPECT_GT(allocation_count(), before) << "a new pattern compiles";
}

TEST_P(EitherVendor, EachPatternOfArgumentsIsCompiledOnce) {
  const Buffer<float> x = device.allocate<float>(1000);
  const auto launch_all = [&](const Kernel& scale) {
    for (const int n : {1, 16, 17, 32, 999, 1}) scale(x, false, 2, n);
    scale(x.data() + 1, false, 2, 17);
    scale(x.data() + 4, false, 2, 17);
  };
  EXPECT_THAT(calls_of([&] { launch_all(scale_on(device)); }), Contains(load()).Times(4));
  EXPECT_THAT(calls_of([&] { launch_all(scale_on(device, {.specialize = false})); }), Contains(load()).Times(1));
}

TEST_P(EitherVendor, AKernelThatPrintsIsWaitedFor) {
  const Kernel kernel = Module::from_source(R"(kernel void k() grid(1) { printf("hello\n"); })").kernel("k", device);
  kernel.prepare();
  EXPECT_THAT(calls_of(kernel),
              ElementsAre(launch(), pick("cuMemcpyDtoHAsync_v2", "hipMemcpyAsync from"), wait_for_stream()));
}

TEST_P(EitherVendor, ATunedKernelIsTimedByEventsAndThenLaunchesAsAKernelDoes) {
  const Buffer<float> x = device.allocate<float>(1000);
  // The stand-in serves one thread at a time.
  const TunedKernel scale = Module::from_source(kScale, {.cache = false})
                                .autotune("scale", device, {}, {.sweeps = {{"NUM_WARPS", {"2", "4", "8"}}}, .jobs = 1});
  driver.local_bytes = {600, 4000, 700};
  const TuneResult result = scale.tune(x, false, 2, 999);
  ASSERT_EQ(result.trials.size(), 3);
  EXPECT_DOUBLE_EQ(result.trials[0].median_us, 250);
  EXPECT_THAT(result.trials[1].reason, HasSubstr("spills 4000 bytes"));
  EXPECT_EQ(result.trials[2].status, TrialStatus::Ok);

  scale.prepare(x, false, 2, 999);
  EXPECT_THAT(calls_of([&] { scale(x, true, 3, 998); }), ElementsAre(launch()));
  driver.records = false;
  const std::int64_t before = allocation_count();
  scale(x, true, 3, 997);
  EXPECT_EQ(allocation_count(), before);
}

TEST_P(EitherVendor, TimeComesFromEvents) {
  EXPECT_DOUBLE_EQ(device.measure([] {}, {.seconds = 0}).median_us, 250);
}

TEST_P(EitherVendor, EachErrorSaysWhatWasBeingDoneAndLeaksNothing) {
  const Buffer<float> x = device.allocate<float>(1);
  const Kernel scale = scale_on(device);
  const std::string error = pick("CUDA_ERROR_STAND_IN (as the test asked)", "hipErrorStandIn");
  for (const auto& [function, doing] :
       {std::pair{load(), "load 'scale'"}, {get_function(), "find 'scale'"}, {launch(), "launch 'scale'"}}) {
    driver.failures = {{function, 1}};
    EXPECT_THAT([&] { scale(x, true, 1, 1); }, fails_with(doing, error));
  }
  driver.failures = {{pick("cuMemAlloc_v2", "hipMalloc"), 2}};
  EXPECT_THAT([&] { device.allocate<int>(5); }, fails_with("allocate 20 bytes", error));
  driver.failures = {{fill(), 1}};
  EXPECT_THAT([&] { device.allocate<int>(5); }, fails_with("clear a buffer"));
  driver.failures = {{wait_for_device(), 700}};
  EXPECT_THAT([&] { x.download(); }, fails_with("finish the work"));
  driver.failures = {{pick("cuEventSynchronize", "hipEventSynchronize"), 700}};
  EXPECT_THAT([&] { device.measure([] {}); }, fails_with("finish the work"));
  driver.failures = {};
  scale(x, true, 1, 1);
  EXPECT_THAT(driver.contexts, IsEmpty());
}

TEST_P(EitherVendor, ABufferOfAnotherDeviceIsRefused) {
  const Buffer<float> on_host = Device::open("interp").allocate<float>(1);
  EXPECT_THAT([&] { scale_on(device)(on_host, true, 1, 1); }, fails_with("float* X", "buffer of interp"));
}

TEST_P(EitherVendor, OpeningSaysWhyItCannot) {
  const auto open = [&] { Device::open(GetParam() + ":1"); };
  EXPECT_THAT(open, fails_with("the last GPU is " + GetParam() + ":0"));
  driver.gpus.clear();
  EXPECT_THAT(open, fails_with("no GPU"));
  driver.failures = {{pick("cuInit", "hipInit"), 100}};
  EXPECT_THAT(open, fails_with("does not start"));
  setenv(pick("TILEC_CUDA_LIBRARY", "TILEC_HIP_LIBRARY").c_str(), "libm.so.6", 1);
  EXPECT_THAT(open, fails_with("has no " + pick("cuInit", "hipInit")));
  setenv(pick("TILEC_CUDA_LIBRARY", "TILEC_HIP_LIBRARY").c_str(), STAND_IN_DRIVER ".absent", 1);
  EXPECT_THAT(open, fails_with(GetParam(), "cannot be loaded", ".absent"));
}

TEST_F(Cuda, TheCallersContextIsUsedIfItIsOnTheGpuAskedFor) {
  driver.gpus.resize(2);
  driver.contexts = {StandIn::kCallersContext + 1};
  for (const auto& [name, context] : {std::pair{"cuda", StandIn::kCallersContext + 1},
                                      {"cuda:1", StandIn::kCallersContext + 1},
                                      {"cuda:0", StandIn::kPrimaryContext}}) {
    scale_on(Device::open(name))(nullptr, true, 1, 1);
    EXPECT_EQ(driver.launch.context, context) << name;
    EXPECT_THAT(driver.contexts, ElementsAre(StandIn::kCallersContext + 1));
  }
}

TEST_F(Cuda, AGpuGetsTheNewestTargetThatItRuns) {
  for (const auto& [major, minor, target] : {std::tuple{7, 5, "sm_75"},
                                             {8, 7, "sm_86"},
                                             {9, 0, "sm_90"},
                                             {9, 1, "sm_89"},
                                             {10, 3, "sm_100"},
                                             {11, 0, "sm_100"},
                                             {12, 1, "sm_120"},
                                             {13, 0, "sm_120"}}) {
    driver.gpus = {{major, minor}};
    EXPECT_EQ(Device::open("cuda").target(), target);
  }
  driver.gpus = {{7, 0}};
  EXPECT_THAT([] { Device::open("cuda"); }, fails_with("7.0", "older than sm_75"));
}

TEST_F(Cuda, AKernelAsksForSharedMemoryPast48KiB) {
  const Module module = Module::from_source(R"(
kernel void k(half* A, half* B, float* C) grid(1) {
  int r[128] = 0 ... 128;
  int at[128, 128] = r[:, newaxis] * 128 + r;
  C[at] = A[at] @ B[at];
})",
                                            {.specialize = false});
  const Picks picks = {{"NUM_WARPS", 16}};
  const std::int64_t needed =
      module.compile({.target = "sm_80", .emit = Emit::Llvm, .picks = picks}).kernels[0].shared_bytes;
  ASSERT_GT(needed, 48 * 1024);
  module.kernel("k", Device::open("cuda"), picks)(nullptr, nullptr, nullptr);
  EXPECT_EQ(driver.shared_limit, needed);
  EXPECT_EQ(driver.launch.sizes.back(), needed);
}

TEST_F(Cuda, PtxThatIsTooNewPointsToTheDriver) {
  driver.failures = {{"cuModuleLoadDataEx", 222}};
  EXPECT_THAT([] { scale_on(Device::open("cuda"), {.specialize = false}); },
              fails_with("newer NVIDIA driver", "the assembler's log"));
}

TEST_F(Hip, WorkGoesToItsGpuAndTheCallersStaysCurrent) {
  driver.gpus.resize(3);
  driver.current_gpu = 2;
  EXPECT_EQ(Device::open("hip").name(), "hip:2");
  scale_on(Device::open("hip:1"))(nullptr, true, 1, 1);
  EXPECT_EQ(driver.launch.gpu, 1);
  EXPECT_EQ(driver.current_gpu, 2);
}

TEST_F(Hip, TheArchitectureIsReadFromEitherLayout) {
  EXPECT_EQ(Device::open("hip").target(), "gfx942");
  driver.gpus[0].architecture = "gfx1102";
  EXPECT_THAT([] { Device::open("hip"); }, fails_with("gfx1102", "HSA_OVERRIDE_GFX_VERSION=11.0.0"));
  driver.gpus[0].architecture = "gfx942";
  setenv("TILEC_HIP_LIBRARY", STAND_IN_ROCM_5, 1);
  EXPECT_EQ(Device::open("hip").target(), "gfx942");
}

TEST_F(Hip, AGridOfMoreThan2To32ThreadsIsRefused) {
  const Kernel scale = scale_on(Device::open("hip"));
  scale.launch({.grid = (1 << 24) - 1}, nullptr, true, 1, 1);
  EXPECT_THAT([&] { scale.launch({.grid = 1 << 24}, nullptr, true, 1, 1); }, fails_with("at most 16777215"));
}

TEST_F(AutoDevice, IsTheFirstThatIsPresentAndSupported) {
  driver.gpus = {{6, 1}, {8, 9}};
  EXPECT_EQ(Device::open().name(), "cuda:1");
  EXPECT_EQ(Device::default_target(), "sm_89");
  driver.failures["cuInit"] = 100;
  EXPECT_EQ(Device::open().name(), "hip:0");
  driver.failures["hipInit"] = 100;
  EXPECT_EQ(Device::open().name(), "cpu");
}

TEST_F(AutoDevice, DoesNotHideAGpuThatFailsToOpen) {
  driver.failures["cuDevicePrimaryCtxRetain"] = 2;
  EXPECT_THAT([] { Device::open(); }, fails_with("cannot make a context"));
}

TEST_F(AutoDevice, ListingMakesNoContext) {
  EXPECT_THAT(calls_of([] { EXPECT_EQ(Device::list().front().name, "cuda:0"); }), ElementsAre("cuInit", "hipInit"));
}

}  // namespace
}  // namespace tilec::test
