#pragma once
#include "codegen/arithmetic_target.h"
#include "ir/type.h"

/// Conversions to and from the floating types, on scalars or vectors held as `llvm_type` says. Each rounds once, to
/// nearest even, and keeps denormals.
namespace tilec::codegen {

/// `scalar`, or a vector of it as long as `like`.
inline llvm::Type* shaped_like(llvm::Type* scalar, const llvm::Value* like) {
  return like->getType()->getWithNewType(scalar);
}

/// To float8, it saturates.
llvm::Value* convert_float(const Arithmetic& arithmetic, llvm::Value* value, ir::Element from, ir::Element to);

llvm::Value* integer_to_float(const Arithmetic& arithmetic, llvm::Value* value, bool is_signed, ir::Element to);

/// Toward zero, saturating; NaN gives 0.
llvm::Value* float_to_integer(const Arithmetic& arithmetic, llvm::Value* value, ir::Element from, ir::Element to,
                              bool is_signed);

}  // namespace tilec::codegen
