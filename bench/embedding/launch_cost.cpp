// What a warm launch with 19 arguments adds to the driver's own call, against a driver that runs nothing.

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <limits>

#include "tests/runtime/stand_in/driver.h"
#include "tilec/tilec.h"

extern "C" int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                              void**, void**);

namespace {

constexpr int kRounds = 300;
constexpr int kCallsPerRound = 2000;

constexpr const char* kSource = R"(
kernel void mix(float* A, float* B, float* C, float* D, float* E, int M, int N, int K, int a0, int a1, int b0, int b1,
                int c0, int c1, long d0, long d1, float alpha, float beta, bool negate) grid(cdiv(M, 64), cdiv(N, 64)) {
  int i[64] = get_program_id(0) * 64 + 0 ... 64;
  float x[64] = A[i * a0 + a1] * alpha + B[i * b0 + b1] * beta + C[i * c0 + c1] + D[i * d0 + d1];
  @(i < M) E[i * N + K] = negate ? -x : x;
})";

double thread_nanoseconds() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (static_cast<double>(now.tv_sec) * 1e9) + static_cast<double>(now.tv_nsec);
}

/// The least of many short rounds, in the thread's own time, so that a busy machine matters little.
template <typename Call>
double nanoseconds_for(const Call& call) {
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < kRounds; ++round) {
    const double start = thread_nanoseconds();
    for (int i = 0; i < kCallsPerRound; ++i) call();
    least = std::min(least, (thread_nanoseconds() - start) / kCallsPerRound);
  }
  return least;
}

void measure(bool specialize) {
  const tilec::Device device = tilec::Device::open("cuda");
  const tilec::Kernel mix = tilec::Module::from_source(kSource, {.specialize = specialize}).kernel("mix", device);
  const tilec::Buffer<float> x = device.allocate<float>(1);
  std::array<void*, 19> parameters = {};
  const double driver =
      nanoseconds_for([&] { cuLaunchKernel(nullptr, 16, 16, 1, 128, 1, 1, 0, nullptr, parameters.data(), nullptr); });
  const double launch =
      nanoseconds_for([&] { mix(x, x, x, x, x, 1000, 1024, 77, 1024, 1, 1024, 1, 1000, 1, 48, 3, 1.5F, 0.5F, false); });
  std::printf("specialisation %-3s  driver %4.0f ns  launch %4.0f ns  added %4.0f ns\n", specialize ? "on" : "off",
              driver, launch, launch - driver);
}

}  // namespace

int main() {
  setenv("TILEC_CUDA_LIBRARY", STAND_IN_DRIVER, 1);
  tilec::test::stand_in().records = false;
  tilec::test::stand_in().contexts = {tilec::test::StandIn::kCallersContext};
  try {
    measure(true);
    measure(false);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
