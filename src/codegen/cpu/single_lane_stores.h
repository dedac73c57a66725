#pragma once

namespace llvm {
class Module;
}

namespace tilec::codegen::cpu {

/// Turns each masked store whose mask is a constant with one true lane into a scalar store. LLVM 22's x86 back end
/// does the same, but forgets a truncation that it has folded into the store, and so writes past the element.
/// Run it after the optimiser, which makes more masks constant.
void scalarise_single_lane_stores(llvm::Module& module);

}  // namespace tilec::codegen::cpu
