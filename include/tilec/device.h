#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "tilec/buffer.h"
#include "tilec/export.h"

namespace tilec {

namespace runtime {
class DeviceState;
}

/// A CUstream, cudaStream_t or hipStream_t; null is the default stream. Other devices ignore it.
using Stream = void*;

struct DeviceOptions {
  /// How many threads `cpu` runs programs on. 0 means TILEC_THREADS, or else one for each core.
  int threads = 0;
  /// Seeds the order in which `interp` and `sim:` run programs and warps.
  std::uint64_t seed = 0;
  /// Takes what kernels `printf`, and must not throw. If empty, that goes to standard output.
  std::function<void(std::string_view)> print;
};

struct DeviceDescription {
  /// As Device::open takes it: `cuda:0`, `sim:gfx942`.
  std::string name;
  /// Empty if the device cannot be opened.
  std::string target;
  /// What it is, or why it cannot be opened.
  std::string description;
};

struct Timing {
  double median_us = 0;
  double min_us = 0;
  /// How many calls were timed.
  std::int64_t runs = 0;
};

struct TimingOptions {
  /// About how long to measure, after a warm-up of a fifth of that.
  double seconds = 0.5;
  Stream stream = nullptr;
};

class TILEC_API Device {
 public:
  /// `auto`, `cuda[:N]`, `hip[:N]`, `cpu`, `sim:TARGET` or `interp`. A `cuda` device works in the context that is
  /// current now, which must outlive it; with none, in the primary context, as the CUDA runtime does.
  static Device open(std::string_view name = "auto", const DeviceOptions& options = {});
  /// Every device, in the order that `auto` tries them, with those that are absent.
  static std::vector<DeviceDescription> list();
  /// The target of the `auto` device, found without opening it.
  static std::string default_target();

  /// Never `auto`.
  const std::string& name() const;
  const std::string& target() const;
  const std::string& description() const;

  /// Zeroed.
  template <typename T>
  Buffer<T> allocate(std::size_t count) const {
    return Buffer<T>(allocate_memory(count, sizeof(T)));
  }

  template <std::ranges::contiguous_range Range>
  Buffer<std::ranges::range_value_t<Range>> upload(const Range& host) const {
    auto buffer = allocate<std::ranges::range_value_t<Range>>(std::ranges::size(host));
    buffer.upload({std::ranges::data(host), std::ranges::size(host)});
    return buffer;
  }

  /// Waits for every launch, or for those on one stream.
  void synchronize() const;
  void synchronize(Stream stream) const;

  /// Calls `work` many times, and gives the time that the device spends on the launches of one call.
  Timing measure(const std::function<void()>& work, const TimingOptions& options = {}) const;

 private:
  friend class Module;
  explicit Device(std::shared_ptr<runtime::DeviceState> state);
  Memory allocate_memory(std::size_t count, std::size_t element_bytes) const;

  std::shared_ptr<runtime::DeviceState> state_;
};

}  // namespace tilec
