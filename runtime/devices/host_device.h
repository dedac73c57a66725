#pragma once
#include <mutex>
#include <unordered_set>

#include "runtime/devices/device.h"

namespace tilec::devices {

/// A device whose memory is the host's and whose launches finish before they return. If it is a checking device,
/// its allocations lie so far apart that no `int` index from one reaches another. Otherwise each lies between two
/// pages that fault, so that a short overrun is caught before it damages the process.
class HostDevice : public Device {
 public:
  using Device::Device;

  Address allocate(std::size_t bytes) override;
  void free(Address address, std::size_t bytes) noexcept override;
  void write(Address to, std::span<const std::byte> from, Stream stream) override;
  void read(std::span<std::byte> to, Address from, Stream stream) override;
  void synchronize(std::optional<Stream> /*stream*/) override {}
  double time(const std::function<void()>& work, Stream stream) override;

 private:
  void* allocate_unchecked(std::size_t bytes);

  std::mutex mutex_;
  /// The allocations that have such pages.
  std::unordered_set<Address> guarded_;
};

}  // namespace tilec::devices
