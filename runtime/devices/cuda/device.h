#pragma once
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/devices/device.h"

namespace tilec::devices::cuda {

/// The device works in the calling thread's current context if that is on the GPU asked for, and else in the GPU's
/// primary context. No call changes which context a thread has current.
std::unique_ptr<Device> open_device(const OpenOptions& options);

/// Every GPU, without making a context on any. One that is too old has no target.
std::vector<DeviceInfo> list_devices(const OpenOptions& options);

/// The newest target whose PTX the driver can compile for a GPU of this compute capability.
std::optional<std::string_view> target_for(int major, int minor);

}  // namespace tilec::devices::cuda
