#pragma once
#include <llvm/ADT/STLFunctionalExtras.h>

#include "codegen/gpu/thread.h"

namespace tilec::codegen::gpu {

/// Emits a `for`, given the registers of all its operands. `body` takes those of the region's arguments, and gives
/// those of its yields.
///
/// Registers cross the back edge in the groups that instructions use: narrow elements in words, and sums in whole
/// fragments. One by one, back ends would take them apart and put them together again in every iteration.
Registers emit_counted_loop(Thread& thread, const ir::Op& loop, const Registers& operands,
                            llvm::function_ref<Registers(const Registers&)> body);

}  // namespace tilec::codegen::gpu
