#include "runtime/tuning/timing.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

#include "runtime/exceptions.h"

namespace tilec::tuning {
namespace {

using Clock = std::chrono::steady_clock;

/// A run shorter than this is repeated for as long, while caches fill, threads wake and clocks rise.
constexpr std::chrono::milliseconds kWarmUp{5};
constexpr std::chrono::milliseconds kMeasuring{40};
constexpr std::size_t kLeastSamples = 5;
constexpr double kLeastSampleMicroseconds = 200;
constexpr double kMostRunsInSample = 1000;
/// The resolution of the finest timer. A grid with no programs may take less.
constexpr double kLeastMicroseconds = 0.001;

/// Noise only ever adds time, so a kernel loses if even its fastest sample is this far behind.
constexpr double kLosingRatio = 1.5;
constexpr std::size_t kSamplesToLose = 3;
/// No hiccup of the machine explains a sample this far behind.
constexpr double kHopelessRatio = 3;
constexpr double kHopelessMicroseconds = 100'000;

bool has_lost(const std::vector<double>& samples, double best_us) {
  const double fastest = std::ranges::min(samples);
  return (samples.size() >= kSamplesToLose && fastest > kLosingRatio * best_us) ||
         fastest > (kHopelessRatio * best_us) + kHopelessMicroseconds;
}

}  // namespace

double time_kernel(devices::Device& device, devices::Stream stream, const std::function<void()>& launch,
                   const std::function<void()>& reset, std::optional<double> best_us) {
  const auto sample = [&](int runs) {
    if (reset) reset();
    const auto batch = [&] {
      for (int run = 0; run < runs; ++run) launch();
    };
    return std::max(runtime::with_public_errors([&] { return device.time(batch, stream); }) / runs, kLeastMicroseconds);
  };

  const auto start = Clock::now();
  std::vector<double> samples = {sample(1)};
  int runs = 1;
  if (std::chrono::duration<double, std::micro>(samples[0]) < kWarmUp) {
    double estimate = samples[0];
    while (Clock::now() - start < kWarmUp) estimate = std::min(estimate, sample(1));
    if (!reset) runs = static_cast<int>(std::clamp(kLeastSampleMicroseconds / estimate, 1.0, kMostRunsInSample));
    samples = {sample(runs)};
  }
  while (samples.size() < kLeastSamples || Clock::now() - start < kWarmUp + kMeasuring) {
    if (best_us && has_lost(samples, *best_us)) break;
    samples.push_back(sample(runs));
  }
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

}  // namespace tilec::tuning
