#pragma once
#include "codegen/gpu/vendor.h"
#include "codegen/machine.h"
#include "codegen/output.h"
#include "ir/function.h"

namespace tilec::codegen::gpu {

/// Lowers, emits and optimises each kernel. An Object is as LLVM makes it, not yet linked.
Output compile(ir::Module module, const Vendor& vendor, const Machine& machine, const Options& options, Stage stage);

}  // namespace tilec::codegen::gpu
