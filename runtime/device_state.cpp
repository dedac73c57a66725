#include "runtime/device_state.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace tilec::runtime {

DeviceState::DeviceState(std::string name, int memory_space, std::unique_ptr<devices::Device> device,
                         DeviceOptions options)
    : name_(std::move(name)), memory_space_(memory_space), device_(std::move(device)), options_(std::move(options)) {}

void DeviceState::print(std::string_view text) const {
  if (text.empty()) return;
  if (options_.print) {
    options_.print(text);
    return;
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::vector<devices::Region> DeviceState::regions(std::vector<devices::Region> arguments) const {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [address, bytes] : live_) arguments.push_back({address, bytes});
  }
  std::ranges::sort(arguments, {},
                    [](const devices::Region& region) { return std::pair(region.address, region.name); });
  std::vector<devices::Region> joined;
  for (const devices::Region& region : arguments) {
    devices::Region* last = joined.empty() ? nullptr : &joined.back();
    if (last == nullptr || region.address - last->address >= std::max<std::size_t>(last->bytes, 1)) {
      joined.push_back(region);
      continue;
    }
    last->bytes = std::max(last->bytes, region.address - last->address + region.bytes);
    if (last->name.empty()) last->name = region.name;
  }
  return joined;
}

Allocation::Allocation(std::shared_ptr<DeviceState> device, std::size_t bytes)
    : device_(std::move(device)), bytes_(bytes), address_(device_->device().allocate(bytes)) {
  if (!device_->info().is_checking) return;
  const std::scoped_lock lock(device_->mutex_);
  device_->live_[address_] = bytes_;
}

Allocation::~Allocation() {
  if (device_->info().is_checking) {
    const std::scoped_lock lock(device_->mutex_);
    device_->live_.erase(address_);
  }
  device_->device().free(address_, bytes_);
}

}  // namespace tilec::runtime
