#include "codegen/gpu/emit_call.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Intrinsics.h>

#include "support/error.h"

namespace tilec::codegen::gpu {

llvm::Intrinsic::ID find_intrinsic(std::string_view name) {
  const llvm::Intrinsic::ID intrinsic = llvm::Intrinsic::lookupIntrinsicID(name);
  support::require(intrinsic != llvm::Intrinsic::not_intrinsic, "LLVM has no intrinsic of that name");
  return intrinsic;
}

llvm::Value* emit_warp_call(llvm::IRBuilder<>& builder, llvm::Intrinsic::ID intrinsic,
                            llvm::ArrayRef<llvm::Type*> overloads, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::CallInst* call = builder.CreateIntrinsic(intrinsic, overloads, arguments);
  call->setConvergent();
  return call;
}

llvm::Value* emit_bounded_call(llvm::IRBuilder<>& builder, llvm::Intrinsic::ID intrinsic, unsigned limit) {
  llvm::CallInst* call = builder.CreateIntrinsic(intrinsic, {});
  call->addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, 0), llvm::APInt(32, limit)));
  return call;
}

}  // namespace tilec::codegen::gpu
