#include "codegen/nvptx/compile.h"

#include <string>
#include <utility>

#include "codegen/gpu/compile.h"
#include "codegen/nvptx/chips.h"
#include "codegen/nvptx/nvidia.h"
#include "codegen/nvptx/ptxas.h"

namespace tilec::codegen::nvptx {

Output compile(ir::Module module, std::string_view target, const Options& options, Stage stage) {
  const Architecture& architecture = find_architecture(target);
  const Machine machine("nvptx64-nvidia-cuda", architecture.processor(),
                        "+ptx" + std::to_string(architecture.ptx_version));
  Output output = gpu::compile(std::move(module), Nvidia(architecture), machine, options,
                               stage == Stage::Object ? Stage::Assembly : stage);
  if (stage == Stage::Object) output.code = run_ptxas(output.code, architecture.processor());
  return output;
}

}  // namespace tilec::codegen::nvptx
