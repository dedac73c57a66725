#pragma once
#include <string_view>

#include "codegen/output.h"
#include "ir/function.h"

namespace tilec::codegen::amdgpu {

/// Compiles kernels that have been simplified and have had their reports lowered. An Object is a linked code object,
/// ready for the driver.
Output compile(ir::Module module, std::string_view target, const Options& options, Stage stage);

}  // namespace tilec::codegen::amdgpu
