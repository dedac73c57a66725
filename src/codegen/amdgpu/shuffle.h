#pragma once
#include "codegen/amdgpu/chips.h"
#include "codegen/gpu/thread.h"

namespace tilec::codegen::amdgpu {

/// Vendor::shuffle on the cheapest instruction that has the pattern: DPP, which rides on an arithmetic instruction,
/// then readlane or permlane, then ds_swizzle, and for the rest ds_bpermute. The last two use the wiring of shared
/// memory but none of its bytes.
llvm::Value* emit_shuffle(gpu::Thread& thread, const Architecture& architecture, ir::ShuffleMode mode,
                          llvm::Value* word, llvm::Value* amount, int width);

}  // namespace tilec::codegen::amdgpu
