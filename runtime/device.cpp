#include "tilec/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <limits>
#include <optional>
#include <utility>

#include "runtime/device_names.h"
#include "runtime/device_state.h"
#include "runtime/exceptions.h"
#include "tilec/error.h"

namespace tilec {
namespace {

/// Shorter calls are timed in batches, so that the timer's own cost and resolution do not count.
constexpr double kLeastSampleMicroseconds = 200;
constexpr double kMostCallsInSample = 1000;
constexpr std::size_t kLeastSamples = 3;
constexpr double kWarmUpShare = 0.2;

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The microseconds of one call, among `calls` in a row. What `work` throws comes out unchanged.
double time_calls(devices::Device& device, const std::function<void()>& work, int calls, Stream stream) {
  std::exception_ptr failure;
  const auto batch = [&] {
    try {
      for (int call = 0; call < calls; ++call) work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  const double microseconds = runtime::with_public_errors([&] { return device.time(batch, stream); });
  if (failure) std::rethrow_exception(failure);
  return microseconds / calls;
}

}  // namespace

Device::Device(std::shared_ptr<runtime::DeviceState> state) : state_(std::move(state)) {}

Device Device::open(std::string_view name, const DeviceOptions& options) {
  return Device(runtime::with_public_errors([&] { return runtime::open_by_name(name, options); }));
}

std::vector<DeviceDescription> Device::list() { return runtime::with_public_errors(runtime::describe_devices); }

std::string Device::default_target() { return runtime::with_public_errors(runtime::automatic_target); }

const std::string& Device::name() const { return state_->name(); }

const std::string& Device::target() const { return state_->info().target; }

const std::string& Device::description() const { return state_->info().description; }

Memory Device::allocate_memory(std::size_t count, std::size_t element_bytes) const {
  if (count > std::numeric_limits<std::ptrdiff_t>::max() / element_bytes) {
    throw Error(fmt::format("out of memory: cannot allocate {} elements of {} bytes", count, element_bytes));
  }
  return Memory(runtime::with_public_errors(
      [&] { return std::make_shared<const runtime::Allocation>(state_, count * element_bytes); }));
}

void Device::synchronize() const {
  runtime::with_public_errors([&] { state_->device().synchronize(std::nullopt); });
}

void Device::synchronize(Stream stream) const {
  runtime::with_public_errors([&] { state_->device().synchronize(stream); });
}

Timing Device::measure(const std::function<void()>& work, const TimingOptions& options) const {
  devices::Device& device = state_->device();
  // The first call may compile.
  double estimate = time_calls(device, work, 1, options.stream);
  const auto warm_up_start = std::chrono::steady_clock::now();
  if (estimate < options.seconds * 1e6) {
    do {
      estimate = std::min(estimate, time_calls(device, work, 1, options.stream));
    } while (seconds_since(warm_up_start) < options.seconds * kWarmUpShare);
  }

  const int calls = static_cast<int>(std::clamp(kLeastSampleMicroseconds / estimate, 1.0, kMostCallsInSample));
  std::vector<double> samples;
  const auto start = std::chrono::steady_clock::now();
  while (samples.size() < kLeastSamples || seconds_since(start) < options.seconds) {
    samples.push_back(time_calls(device, work, calls, options.stream));
  }
  std::ranges::sort(samples);
  return {.median_us = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2,
          .min_us = samples.front(),
          .runs = static_cast<std::int64_t>(samples.size()) * calls};
}

}  // namespace tilec
