#include "codegen/amdgpu/amd.h"

#include <fmt/format.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

#include "codegen/amdgpu/shuffle.h"
#include "codegen/gpu/emit_call.h"
#include "codegen/gpu/thread.h"

namespace tilec::codegen::amdgpu {
namespace {

namespace intrinsic = llvm::Intrinsic;

/// What ROCm loads from 5.3 on.
constexpr int kCodeObjectVersion = 500;
constexpr const char* kCodeObjectFlag = "amdhsa_code_object_version";

}  // namespace

ArithmeticTarget Amd::arithmetic() const {
  return {.library = MathLibrary::ClcAmdgpu,
          .address_space = gpu::kGlobalSpace,
          .exp2 = intrinsic::amdgcn_exp2,
          .log2 = intrinsic::amdgcn_log,
          .reciprocal = intrinsic::amdgcn_rcp,
          .rsqrt = intrinsic::amdgcn_rsq,
          .has_half_arithmetic = true,
          .has_bfloat16_conversion = architecture_.generation == Generation::Cdna4,
          .has_ldexp = true};
}

void Amd::declare_kernel(llvm::Function& function, int threads) const {
  llvm::Module& module = *function.getParent();
  if (module.getModuleFlag(kCodeObjectFlag) == nullptr)
    module.addModuleFlag(llvm::Module::Error, kCodeObjectFlag, kCodeObjectVersion);
  function.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
  function.addFnAttr("amdgpu-flat-work-group-size", fmt::format("{0},{0}", threads));
  function.addFnAttr("uniform-work-group-size", "true");
  // Unless told, the back end has the hardware set up each of these, and the driver provide for them.
  for (const char* unused :
       {"dispatch-ptr", "dispatch-id", "queue-ptr", "default-queue", "completion-action", "heap-ptr", "hostcall-ptr",
        "multigrid-sync-arg", "lds-kernel-id", "flat-scratch-init", "workitem-id-y", "workitem-id-z"}) {
    function.addFnAttr(fmt::format("amdgpu-no-{}", unused));
  }
}

llvm::Value* Amd::thread_id(llvm::IRBuilder<>& builder, int threads) const {
  return gpu::emit_bounded_call(builder, intrinsic::amdgcn_workitem_id_x, threads);
}

llvm::Value* Amd::program_id(llvm::IRBuilder<>& builder, int axis) const {
  return gpu::emit_bounded_call(builder, gpu::find_intrinsic(fmt::format("llvm.amdgcn.workgroup.id.{}", "xyz"[axis])),
                                0x7fffffff);
}

// The hidden arguments begin with the number of blocks along each axis.
llvm::Value* Amd::program_count(llvm::IRBuilder<>& builder, int axis) const {
  llvm::Value* hidden = builder.CreateIntrinsic(intrinsic::amdgcn_implicitarg_ptr, {});
  return builder.CreateLoad(builder.getInt32Ty(),
                            builder.CreateConstInBoundsGEP1_32(builder.getInt32Ty(), hidden, axis));
}

// By itself s.barrier waits for no memory.
void Amd::barrier(llvm::IRBuilder<>& builder) const {
  const llvm::SyncScope::ID block = builder.getContext().getOrInsertSyncScopeID("workgroup");
  builder.CreateFence(llvm::AtomicOrdering::Release, block);
  gpu::emit_warp_call(builder, intrinsic::amdgcn_s_barrier, {}, {});
  builder.CreateFence(llvm::AtomicOrdering::Acquire, block);
}

llvm::SyncScope::ID Amd::device_scope(llvm::LLVMContext& context) const {
  return context.getOrInsertSyncScopeID("agent");
}

llvm::Value* Amd::shuffle(gpu::Thread& thread, ir::ShuffleMode mode, llvm::Value* word, llvm::Value* amount,
                          int width) const {
  return emit_shuffle(thread, architecture_, mode, word, amount, width);
}

llvm::Value* Amd::ballot(llvm::IRBuilder<>& builder, llvm::Value* predicate) const {
  return gpu::emit_warp_call(builder, intrinsic::amdgcn_ballot, {builder.getIntNTy(chip_.warp_size)}, {predicate});
}

gpu::Registers Amd::multiply(llvm::IRBuilder<>& builder, const gpu::MatrixInstruction& instruction, const ir::Op& dot,
                             const gpu::Registers& a, const gpu::Registers& b, const gpu::Registers& c) const {
  const intrinsic::ID multiply = gpu::find_intrinsic(instruction.intrinsic);
  llvm::Type* sums = llvm::FixedVectorType::get(c[0]->getType(), c.size());
  llvm::Type* operand = nullptr;
  std::vector<llvm::Type*> overloads;
  if (architecture_.is_rdna()) {
    operand = instruction.takes_unsigned ? llvm::FixedVectorType::get(builder.getInt32Ty(), a.size() / 4)
                                         : llvm::FixedVectorType::get(a[0]->getType(), a.size());
    overloads = {sums, operand};
  } else {
    operand = intrinsic::getType(builder.getContext(), multiply)->getParamType(0);
  }

  // The operands trade places: see chips.cpp.
  gpu::Registers arguments = {gpu::emit_join(builder, b, operand), gpu::emit_join(builder, a, operand),
                              gpu::emit_join(builder, c, sums)};
  if (!architecture_.is_rdna()) {
    // No broadcast between blocks or lanes.
    arguments.resize(6, builder.getInt32(0));
  } else if (instruction.takes_unsigned) {
    arguments = {builder.getInt1(dot.attribute("b_unsigned") == 0),
                 arguments[0],
                 builder.getInt1(dot.attribute("a_unsigned") == 0),
                 arguments[1],
                 arguments[2],
                 /* clamp */ builder.getFalse()};
  }
  return gpu::emit_split(builder, gpu::emit_warp_call(builder, multiply, overloads, arguments), c[0]->getType());
}

}  // namespace tilec::codegen::amdgpu
