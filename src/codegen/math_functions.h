#pragma once
#include <llvm/ADT/ArrayRef.h>

#include "codegen/arithmetic_target.h"
#include "ir/opcode.h"

namespace tilec::codegen {

/// An operation of the MathUnary, MathBinary or MathTernary form, on float or double scalars or vectors. The exact
/// ones, and exp, exp2, log, log2, rsqrt, tanh and sigmoid of float, are inline and have no branch.
llvm::Value* emit_math_function(const Arithmetic& arithmetic, ir::Opcode opcode, llvm::ArrayRef<llvm::Value*> operands);

/// `a / b` on float or double: IEEE, or under --fast-math a multiplication by the reciprocal.
llvm::Value* emit_division(const Arithmetic& arithmetic, llvm::Value* a, llvm::Value* b);

/// `a * b + c`, fused where the target can.
llvm::Value* emit_multiply_add(const Arithmetic& arithmetic, llvm::Value* a, llvm::Value* b, llvm::Value* c);

}  // namespace tilec::codegen
