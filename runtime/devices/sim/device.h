#pragma once
#include <memory>

#include "runtime/devices/device.h"

namespace tilec::devices::sim {

/// The simulator of the GPU that `options.target` names. It takes LLVM IR.
std::unique_ptr<Device> open_device(const OpenOptions& options);

}  // namespace tilec::devices::sim
