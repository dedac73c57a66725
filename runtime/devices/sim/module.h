#pragma once
#include <string_view>

#include "runtime/devices/sim/code.h"
#include "runtime/devices/sim/gpu.h"

namespace tilec::devices::sim {

/// Reads a module, as text or bitcode, and translates one kernel of it with its calls inlined. Throws
/// support::UserError for what cannot be read or simulated.
Code translate_kernel(std::string_view llvm_ir, const Gpu& gpu, std::string_view name);

}  // namespace tilec::devices::sim
