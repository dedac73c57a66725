#include "codegen/amdgpu/compile.h"

#include <llvm/Support/CommandLine.h>

#include <mutex>
#include <string>
#include <utility>

#include "codegen/amdgpu/amd.h"
#include "codegen/amdgpu/link.h"
#include "codegen/gpu/compile.h"

namespace tilec::codegen::amdgpu {

namespace {

/// By default LLVM 22 keeps MFMA's sums in the accumulation registers, and copies them all twice in each iteration of a
/// loop. The switch for that is global, to a copy of LLVM that is ours alone.
void keep_sums_in_vector_registers() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup("amdgpu-mfma-vgpr-form");
    if (option != nullptr) option->addOccurrence(0, option->ArgStr, "true");
  });
}

}  // namespace

Output compile(ir::Module module, std::string_view target, const Options& options, Stage stage) {
  keep_sums_in_vector_registers();
  const Amd vendor(find_architecture(target));
  const Machine machine("amdgcn-amd-amdhsa", std::string(target),
                        "+wavefrontsize" + std::to_string(vendor.chip().warp_size));
  Output output = gpu::compile(std::move(module), vendor, machine, options, stage);
  if (stage == Stage::Object) output.code = link(output.code);
  return output;
}

}  // namespace tilec::codegen::amdgpu
