#include "codegen/cpu/single_lane_stores.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {

void scalarise_single_lane_stores(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      auto* store = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (store == nullptr || store->getIntrinsicID() != llvm::Intrinsic::masked_store) continue;
      auto* mask = llvm::dyn_cast<llvm::Constant>(store->getArgOperand(2));
      if (mask == nullptr) continue;
      const llvm::APInt lanes = llvm::possiblyDemandedEltsInMask(mask);
      if (lanes.popcount() != 1) continue;
      llvm::IRBuilder<> b(store);
      llvm::Value* element = b.CreateExtractElement(store->getArgOperand(0), lanes.countr_zero());
      llvm::Value* address = b.CreateConstGEP1_32(element->getType(), store->getArgOperand(1), lanes.countr_zero());
      b.CreateAlignedStore(element, address, element_alignment(element->getType()));
      store->eraseFromParent();
    }
  }
}

}  // namespace tilec::codegen::cpu
