#pragma once
#include <memory>

#include "runtime/devices/device.h"

namespace tilec::devices::cpu {

/// Native code on this machine's cores. Throws support::UserError if `options.target` is not a processor whose code
/// can run here.
std::unique_ptr<Device> open_device(const OpenOptions& options);

}  // namespace tilec::devices::cpu
