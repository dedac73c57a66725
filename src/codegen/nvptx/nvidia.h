#pragma once
#include "codegen/gpu/vendor.h"
#include "codegen/nvptx/chips.h"

namespace tilec::codegen::nvptx {

class Nvidia final : public gpu::Vendor {
 public:
  explicit Nvidia(const Architecture& architecture)
      : capability_(architecture.capability), chip_(describe(architecture)) {}

  const gpu::Chip& chip() const override { return chip_; }
  ArithmeticTarget arithmetic() const override;
  void declare_kernel(llvm::Function& function, int threads) const override;

  llvm::Value* thread_id(llvm::IRBuilder<>& builder, int threads) const override;
  llvm::Value* program_id(llvm::IRBuilder<>& builder, int axis) const override;
  llvm::Value* program_count(llvm::IRBuilder<>& builder, int axis) const override;

  void barrier(llvm::IRBuilder<>& builder) const override;
  llvm::SyncScope::ID device_scope(llvm::LLVMContext& context) const override;

  llvm::Value* shuffle(gpu::Thread& thread, ir::ShuffleMode mode, llvm::Value* word, llvm::Value* amount,
                       int width) const override;
  llvm::Value* ballot(llvm::IRBuilder<>& builder, llvm::Value* predicate) const override;
  llvm::Value* reduce_warp(llvm::IRBuilder<>& builder, ir::Opcode combiner, llvm::Value* word) const override;

  std::optional<gpu::Registers> read_fragments(gpu::Thread& thread, const gpu::SharedView& view, const ir::Bases& lanes,
                                               const ir::Bases& registers, gpu::Bits start) const override;
  gpu::Registers multiply(llvm::IRBuilder<>& builder, const gpu::MatrixInstruction& instruction, const ir::Op& dot,
                          const gpu::Registers& a, const gpu::Registers& b, const gpu::Registers& c) const override;

  gpu::Registers multiply_asynchronously(const gpu::Site& site, const gpu::DotPlan& plan) const override;
  gpu::Registers await_dot(llvm::IRBuilder<>& builder, const gpu::Registers& sums) const override;
  void publish_operands(llvm::IRBuilder<>& builder) const override;

  void start_copy(llvm::IRBuilder<>& builder, llvm::Value* to, llvm::Value* from, int bytes,
                  llvm::Value* is_active) const override;
  void commit_copies(llvm::IRBuilder<>& builder) const override;
  void await_copies(llvm::IRBuilder<>& builder, int pending) const override;

 private:
  int capability_;
  gpu::Chip chip_;
};

}  // namespace tilec::codegen::nvptx
