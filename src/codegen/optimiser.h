#pragma once
#include <llvm/IR/Module.h>

#include "codegen/machine.h"

namespace tilec::codegen {

/// The passes of Machine::optimise. They are apart because LLVM's PassBuilder takes long to compile.
void run_optimiser(llvm::Module& module, llvm::TargetMachine& target, const Optimisation& optimisation);

}  // namespace tilec::codegen
