#pragma once
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugLoc.h>

#include <vector>

#include "ir/function.h"

namespace tilec::codegen::gpu {

/// The line table of one kernel, as debug information.
class SourceLines {
 public:
  SourceLines(llvm::Function& kernel, const ir::Function& function);

  llvm::DebugLoc at(ir::Location location) const;

 private:
  /// One for each of the function's files.
  std::vector<llvm::DILocalScope*> scopes_;
};

}  // namespace tilec::codegen::gpu
