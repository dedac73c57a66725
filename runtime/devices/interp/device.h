#pragma once
#include <memory>

#include "runtime/devices/device.h"

namespace tilec::devices::interp {

/// Runs IR straight from the front end, with every check. It shares no code with the passes or the back ends, so it
/// is the reference that they are compared with.
std::unique_ptr<Device> open_device(const OpenOptions& options);

}  // namespace tilec::devices::interp
