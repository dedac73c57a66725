#include "codegen/amdgpu/compile.h"

#include <string>
#include <utility>

#include "codegen/amdgpu/amd.h"
#include "codegen/amdgpu/link.h"
#include "codegen/gpu/compile.h"

namespace tilec::codegen::amdgpu {

Output compile(ir::Module module, std::string_view target, const Options& options, Stage stage) {
  const Amd vendor(find_architecture(target));
  const Machine machine("amdgcn-amd-amdhsa", std::string(target),
                        "+wavefrontsize" + std::to_string(vendor.chip().warp_size));
  Output output = gpu::compile(std::move(module), vendor, machine, options, stage);
  if (stage == Stage::Object) output.code = link(output.code);
  return output;
}

}  // namespace tilec::codegen::amdgpu
