#include "codegen/nvptx/compile.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "codegen/gpu/compile.h"
#include "codegen/nvptx/chips.h"
#include "codegen/nvptx/nvidia.h"
#include "codegen/nvptx/ptxas.h"

namespace tilec::codegen::nvptx {

namespace {

/// Names that C allows and that `ptxas` 13, and so the driver, cannot take for an entry point.
constexpr std::array<std::string_view, 5> kReservedNames = {"_", "A7", "WARP_SZ", "function_name", "inlined_at"};

void check_names(const ir::Module& module) {
  for (const ir::Function& function : module.functions) {
    if (std::ranges::count(kReservedNames, function.name) == 0) continue;
    ir::fail_at(function, function.location,
                "'" + function.name + "' is reserved in PTX; give the kernel another name");
  }
}

}  // namespace

Output compile(ir::Module module, std::string_view target, const Options& options, Stage stage) {
  check_names(module);
  const Architecture& architecture = find_architecture(target);
  const Machine machine("nvptx64-nvidia-cuda", architecture.processor(),
                        "+ptx" + std::to_string(architecture.ptx_version));
  Output output = gpu::compile(std::move(module), Nvidia(architecture), machine, options,
                               stage == Stage::Object ? Stage::Assembly : stage);
  if (stage == Stage::Object) output.code = run_ptxas(output.code, architecture.processor());
  return output;
}

}  // namespace tilec::codegen::nvptx
