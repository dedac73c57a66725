#pragma once
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

namespace tilec::codegen::cpu {

/// Puts what `body` emits in a function of its own, and calls that. `body` may use any value that the builder could,
/// but nothing that it makes can be used afterwards. `unaliased` is a pointer to memory that it reaches no other way.
void emit_outlined(llvm::IRBuilder<>& builder, const llvm::Value* unaliased, llvm::function_ref<void()> body);

}  // namespace tilec::codegen::cpu
