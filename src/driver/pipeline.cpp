#include "driver/pipeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "codegen/amdgpu/compile.h"
#include "codegen/cpu/compile.h"
#include "codegen/nvptx/compile.h"
#include "ir/verifier.h"
#include "support/error.h"
#include "transform/reports.h"
#include "transform/simplify.h"

namespace tilec::driver {
namespace {

constexpr int kMaxThreads = 1024;

bool verifies_each_pass() {
  const char* setting = std::getenv("TILEC_VERIFY");
  return setting != nullptr && std::string_view(setting) != "0";
}

/// IR text may come from another target. Its operations name their widths, so warps only say how to spread its tiles.
void adopt_warp_size(ir::Function& function, const Target& target) {
  if (target.family == Family::Cpu) return;
  function.warp_size = target.warp_size;
  function.num_warps = std::min(function.num_warps, kMaxThreads / target.warp_size);
}

std::vector<transform::ReportSite> run_passes(ir::Function& function, const Target& target,
                                              const BuildOptions& options) {
  const auto pass = [&, verifies = verifies_each_pass()](std::string_view name, const auto& run) {
    run(function);
    if (!verifies) return;
    if (const std::optional<ir::Violation> violation = ir::find_violation(function, ir::Dialect::Internal)) {
      support::internal_error(fmt::format("after {}, in '{}': {}", name, function.name, violation->message));
    }
  };
  std::vector<transform::ReportSite> sites;
  pass("the front end", [&](ir::Function& kernel) { adopt_warp_size(kernel, target); });
  pass("specialize", [&](ir::Function& kernel) { transform::specialize(kernel, options.facts); });
  if (!options.keeps_asserts) pass("drop_asserts", transform::drop_asserts);
  pass("lower_reports", [&](ir::Function& kernel) { sites = transform::lower_reports(kernel); });
  pass("simplify", transform::simplify);
  return sites;
}

codegen::Output generate_code(ir::Module module, const Target& target, const BuildOptions& options) {
  switch (target.family) {
    case Family::Nvptx:
      return codegen::nvptx::compile(std::move(module), target.name, options.codegen, options.stage);
    case Family::Amdgpu:
      return codegen::amdgpu::compile(std::move(module), target.name, options.codegen, options.stage);
    case Family::Cpu:
      return codegen::cpu::compile(std::move(module), target.name, options.codegen, options.stage);
  }
  support::internal_error("the target's family has no back end");
}

}  // namespace

Target resolve_target(std::string_view name) {
  if (const Target* listed = find_target(name)) return *listed;
  if (codegen::cpu::is_known_cpu(name)) {
    Target target = *find_target("cpu");
    target.name = name;
    return target;
  }
  std::vector<std::string_view> names(kTargets.size());
  std::ranges::transform(kTargets, names.begin(), &Target::name);
  throw support::UserError(
      fmt::format("unknown target '{}'; the targets are {}, and LLVM's CPU names, such as x86-64-v3", name,
                  fmt::join(names, ", ")));
}

Build build(ir::Module module, const Target& target, const BuildOptions& options) {
  Build result;
  for (ir::Function& function : module.functions) result.report_sites.push_back(run_passes(function, target, options));
  result.output = generate_code(std::move(module), target, options);
  return result;
}

}  // namespace tilec::driver
