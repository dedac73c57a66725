#pragma once
#include "codegen/cpu/program.h"

/// Accesses to the kernel's own memory. An inactive element touches nothing and gives zero.
namespace tilec::codegen::cpu {

/// With a vector mask, a scalar address means neighbouring elements, and a vector of addresses a gather or scatter.
llvm::Value* emit_load(const Program& program, ir::Element element, llvm::Value* address, llvm::Value* mask);
void emit_store(const Program& program, llvm::Value* address, llvm::Value* value, llvm::Value* mask);

/// One element of any of the four atomic operations, given its operands. Returns its results.
LlvmValues emit_atomic(const Program& program, const ir::Op& op, const LlvmValues& operands);

/// What `body` returns, for `op`'s results, if the scalar `mask` is true; else zeros.
LlvmValues emit_if_active(const Program& program, const ir::Op& op, llvm::Value* mask,
                          llvm::function_ref<LlvmValues()> body);

}  // namespace tilec::codegen::cpu
