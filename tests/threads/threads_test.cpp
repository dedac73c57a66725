#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <cstddef>
#include <filesystem>
#include <string_view>
#include <thread>
#include <vector>

#include "tilec/tilec.h"

namespace tilec::test {
namespace {

constexpr int kThreads = 8;
constexpr int kRounds = 20;

constexpr const char* kSource = R"(
tunable int TILE = {4, 8};
kernel void add(int* X, int N) grid(cdiv(N, TILE)) {
  int i[TILE] = get_program_id(0) * TILE + 0 ... TILE;
  @(i < N) X[i] += 1;
}
kernel void speak(int n) grid(1) { printf("%d", n); assert(n != 0); })";

/// They start together, so that they meet at whatever is made on first use.
template <typename Work>
void on_many_threads(const Work& work) {
  std::barrier start(kThreads);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

template <typename Launcher>
void expect_adds(const Launcher& add, const Device& device, int n) {
  const Buffer<int> x = device.allocate<int>(n);
  for (int round = 0; round < kRounds; ++round) add(x, n);
  EXPECT_EQ(x.download(), std::vector<int>(n, kRounds));
}

TEST(Threads, ShareAKernelWhileItIsSpecialised) {
  const Device device = Device::open("cpu", {.threads = 3});
  const Kernel add = Module::from_source(kSource, {.cache = false}).kernel("add", device);
  on_many_threads([&](int thread) {
    for (const int n : {1, 64, 37 + thread}) expect_adds(add, device, n);
  });
}

TEST(Threads, ShareAModuleAndACacheWhileKernelsComeAndGo) {
  const std::filesystem::path cache = std::filesystem::current_path() / "shared_cache";
  std::filesystem::remove_all(cache);
  const Device device = Device::open("cpu", {.threads = 3});
  const Module module = Module::from_source(kSource, {.cache_directory = cache});
  on_many_threads([&](int thread) {
    for (const int tile : {4 << thread % 2, 4}) expect_adds(module.kernel("add", device, {{"TILE", tile}}), device, 37);
  });
}

TEST(Threads, ShareAKernelWhileItIsTuned) {
  const Device device = Device::open("cpu", {.threads = 3});
  const TunedKernel add = Module::from_source(kSource, {.cache = false}).autotune("add", device);
  on_many_threads([&](int thread) { expect_adds(add, device, thread % 2 == 0 ? 37 : 1001); });
}

TEST(Threads, EachGetTheirOwnFaultsAndText) {
  std::atomic<std::size_t> printed = 0;
  const Device device = Device::open("cpu", {.print = [&](std::string_view text) { printed += text.size(); }});
  const Kernel speak =
      Module::from_source(kSource, {.checked = true, .specialize = false, .cache = false}).kernel("speak", device);
  on_many_threads([&](int thread) {
    for (int round = 0; round < kRounds; ++round) {
      if (thread == 0) {
        EXPECT_THROW(speak(thread), FaultError);
      } else {
        speak(thread);
      }
    }
  });
  EXPECT_EQ(printed, kThreads * kRounds);
}

}  // namespace
}  // namespace tilec::test
