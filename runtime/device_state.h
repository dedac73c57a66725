#pragma once
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/devices/device.h"
#include "tilec/device.h"

namespace tilec::runtime {

/// What a tilec::Device shares with its buffers and kernels.
class DeviceState {
 public:
  /// `memory_space` is alike for devices that can use each other's buffers.
  DeviceState(std::string name, int memory_space, std::unique_ptr<devices::Device> device, DeviceOptions options);

  const std::string& name() const { return name_; }
  int memory_space() const { return memory_space_; }
  devices::Device& device() const { return *device_; }
  const devices::DeviceInfo& info() const { return device_->info(); }
  void print(std::string_view text) const;
  /// Held during a tuner's sweep.
  std::mutex& sweep_mutex() { return sweep_mutex_; }

  /// What a checking device lets a kernel touch: all its live buffers, since a pointer to any may be kept in memory,
  /// and the memory that `arguments` name. Those that overlap are joined.
  std::vector<devices::Region> regions(std::vector<devices::Region> arguments) const;

 private:
  friend class Allocation;

  std::string name_;
  int memory_space_;
  std::unique_ptr<devices::Device> device_;
  DeviceOptions options_;
  std::mutex sweep_mutex_;
  mutable std::mutex mutex_;
  /// Sizes, kept only on a checking device.
  std::map<devices::Address, std::size_t> live_;
};

/// Owns zeroed memory on a device.
class Allocation {
 public:
  Allocation(std::shared_ptr<DeviceState> device, std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  const DeviceState& device() const { return *device_; }
  devices::Address address() const { return address_; }
  std::size_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<DeviceState> device_;
  std::size_t bytes_;
  devices::Address address_;
};

}  // namespace tilec::runtime
