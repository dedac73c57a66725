#pragma once
#include <llvm/IR/IRBuilder.h>

#include <string_view>

namespace tilec::codegen::gpu {

/// The intrinsic of this full name, which tables give as text.
llvm::Intrinsic::ID find_intrinsic(std::string_view name);

/// Calls an intrinsic that a whole warp must run together. LLVM does not mark all of them so, and would be free to
/// move such a call under a branch that only some lanes take.
llvm::Value* emit_warp_call(llvm::IRBuilder<>& builder, llvm::Intrinsic::ID intrinsic,
                            llvm::ArrayRef<llvm::Type*> overloads, llvm::ArrayRef<llvm::Value*> arguments);

/// Calls an intrinsic that reads an i32 known to be below `limit`.
llvm::Value* emit_bounded_call(llvm::IRBuilder<>& builder, llvm::Intrinsic::ID intrinsic, unsigned limit);

}  // namespace tilec::codegen::gpu
