#pragma once
#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Module.h>

#include <string_view>

#include "codegen/arithmetic_target.h"

namespace tilec::codegen {

/// Calls the C math function `name` (as spelt for double) on float or double operands, lane by lane for vectors. The
/// callee has a name that no kernel can have, until `link_math_library`.
llvm::Value* call_math_library(llvm::IRBuilder<>& builder, std::string_view name,
                               llvm::ArrayRef<llvm::Value*> operands);

/// Resolves those calls. With libclc, the functions become internal to the module, which then needs nothing else.
/// With libm they take their C names, which the module must not define.
void link_math_library(llvm::Module& module, MathLibrary library);

}  // namespace tilec::codegen
