#pragma once
#include <string_view>

#include "codegen/output.h"
#include "ir/function.h"

namespace tilec::codegen::nvptx {

/// Compiles kernels that have been simplified and have had their reports lowered. Assembly is PTX. An Object is a
/// cubin, for which `ptxas` must be on the PATH or in the CUDA toolkit's usual place.
Output compile(ir::Module module, std::string_view target, const Options& options, Stage stage);

}  // namespace tilec::codegen::nvptx
