#pragma once
#include "codegen/gpu/dot_plan.h"
#include "codegen/gpu/emit_operation.h"

// Hopper's matrix instruction, which four warps start together, and which reads its operands from shared memory.
// LLVM has no intrinsic for it. See the PTX ISA's "Asynchronous Warpgroup Level Matrix Multiply-Accumulate".
namespace tilec::codegen::nvptx {

gpu::Registers emit_wgmma(const gpu::Site& site, const gpu::DotPlan& plan);

/// Waits until at most `pending` dots are in flight. Returns `sums`, in values that no use can move above the wait.
gpu::Registers await_wgmma(llvm::IRBuilder<>& builder, const gpu::Registers& sums, int pending);

}  // namespace tilec::codegen::nvptx
