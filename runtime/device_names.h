#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device_state.h"
#include "tilec/device.h"

namespace tilec::runtime {

// The one place that knows every kind of device, and the environment variables that steer them.

/// Throws support::UserError.
std::shared_ptr<DeviceState> open_by_name(std::string_view name, const DeviceOptions& options);
std::vector<DeviceDescription> describe_devices();
std::string automatic_target();

}  // namespace tilec::runtime
