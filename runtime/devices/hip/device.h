#pragma once
#include <memory>
#include <vector>

#include "runtime/devices/device.h"

namespace tilec::devices::hip {

/// No call changes which GPU a thread has current.
std::unique_ptr<Device> open_device(const OpenOptions& options);

/// Every GPU. One whose architecture is not in the table has no target: code objects run on one architecture only.
std::vector<DeviceInfo> list_devices(const OpenOptions& options);

}  // namespace tilec::devices::hip
