#include "runtime/ahead/c_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "codegen/cpu/compile.h"
#include "runtime/ahead/c_plan.h"

namespace tilec::ahead {
namespace {

using driver::Family;

constexpr std::string_view kBasics =
#include "basics.c.inc"
    ;
constexpr std::string_view kCpu =
#include "cpu.c.inc"
    ;
constexpr std::string_view kGpu =
#include "gpu.c.inc"
    ;
constexpr std::string_view kCuda =
#include "cuda.c.inc"
    ;
constexpr std::string_view kHip =
#include "hip.c.inc"
    ;
constexpr std::string_view kLaunch =
#include "launch.c.inc"
    ;

constexpr std::size_t kBytesPerLine = 28;

bool has(const Bundle& bundle, Family family) {
  return std::ranges::count(bundle.variants, family, &Variant::family) != 0;
}

std::string_view family_constant(Family family) {
  if (family == Family::Cpu) return "AOT_CPU";
  return family == Family::Nvptx ? "AOT_CUDA" : "AOT_HIP";
}

std::string write_sizes(const Bundle& bundle) {
  std::size_t parameters = 0;
  for (const Variant& variant : bundle.variants) {
    for (const ir::Function& kernel : variant.module.functions) {
      parameters = std::max(parameters, kernel.parameters.size());
    }
  }
  // The last word is for a report buffer.
  return fmt::format(
      "#define AOT_HAS_CUDA {:d}\n#define AOT_HAS_HIP {:d}\n#define AOT_HAS_CPU {:d}\n"
      "enum {{ AOT_TARGETS = {}, AOT_KERNELS = {}, AOT_TABLES = {}, AOT_WORDS = {} }};\n",
      has(bundle, Family::Nvptx), has(bundle, Family::Amdgpu), has(bundle, Family::Cpu), bundle.variants.size(),
      bundle.kernels().size(), bundle.tables.size(), parameters + 1);
}

std::string write_tables(const Bundle& bundle) {
  std::string text;
  std::string rows;
  for (std::size_t i = 0; i < bundle.tables.size(); ++i) {
    text += fmt::format("static unsigned char aot_table_{}[{}] __attribute__((aligned(256)));\n", i,
                        bundle.tables[i].parameter.table_bytes);
    rows += fmt::format("{{aot_table_{0}, sizeof aot_table_{0}}}, ", i);
  }
  return text + fmt::format("static const struct aot_table aot_tables[] = {{{}{{NULL, 0}}}};\n", rows);
}

/// It ends in a zero, as PTX must.
std::string write_image(std::string_view code, std::size_t variant) {
  std::string text =
      fmt::format("static const unsigned char aot_image_{}[] __attribute__((aligned(64))) = {{", variant);
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (i % kBytesPerLine == 0) text += "\n  ";
    text += std::to_string(static_cast<unsigned char>(code[i]));
    text += ',';
  }
  return text + "0};\n";
}

std::vector<std::ptrdiff_t> table_indices(const Bundle& bundle, const ir::Function& kernel, std::size_t number) {
  std::vector<std::ptrdiff_t> indices;
  for (const ir::Parameter& parameter : kernel.parameters) {
    if (parameter.kind != ir::ParameterKind::Table) continue;
    const auto found = std::ranges::find_if(bundle.tables, [&](const Table& table) {
      return table.kernel == number && table.parameter.name == parameter.name;
    });
    indices.push_back(found - bundle.tables.begin());
  }
  return indices;
}

std::string write_kernels(const Bundle& bundle, std::size_t index) {
  const Variant& variant = bundle.variants[index];
  const bool is_cpu = variant.family == Family::Cpu;
  std::string text;
  std::string rows;
  for (std::size_t number = 0; number < variant.module.functions.size(); ++number) {
    const ir::Function& kernel = variant.module.functions[number];
    const codegen::KernelResources& resources = variant.output.kernels.at(number);
    const std::string id = fmt::format("{}_{}", index, number);
    const std::vector<std::ptrdiff_t> tables = table_indices(bundle, kernel, number);
    text +=
        fmt::format("static int aot_plan_{}(const uint64_t* words, int64_t* grid) {{\n{}}}\n", id, write_plan(kernel));
    if (!tables.empty())
      text += fmt::format("static const int aot_tables_{}[] = {{{}}};\n", id, fmt::join(tables, ", "));
    if (is_cpu) {
      text += fmt::format("extern aot_entry aot_entry_{} __asm__(\"{}\");\n", id,
                          codegen::cpu::entry_symbol(resources.name));
    }
    rows += fmt::format("  {{\"{}\", aot_plan_{}, {}, {}, {}, {}, {}, {}, {}}},\n", kernel.name, id,
                        declared_parameters(kernel).size(), tables.size(), tables.empty() ? "NULL" : "aot_tables_" + id,
                        resources.threads, resources.shared_bytes, resources.scratch_bytes,
                        is_cpu ? "aot_entry_" + id : "NULL");
  }
  return text + fmt::format("static const struct aot_kernel aot_kernels_{}[] = {{\n{}}};\n", index, rows);
}

std::string write_targets(const Bundle& bundle) {
  std::string text;
  std::string rows;
  for (std::size_t i = 0; i < bundle.variants.size(); ++i) {
    const Variant& variant = bundle.variants[i];
    const bool is_cpu = variant.family == Family::Cpu;
    text += fmt::format("/* {} */\n{}{}\n", variant.target, is_cpu ? "" : write_image(variant.output.code, i),
                        write_kernels(bundle, i));
    rows += fmt::format("  {{\"{}\", {}, {}, aot_kernels_{}}},\n", variant.target, family_constant(variant.family),
                        is_cpu ? "NULL" : fmt::format("aot_image_{}", i), i);
  }
  return text + fmt::format("static const struct aot_target aot_targets[] = {{\n{}}};\n", rows);
}

}  // namespace

std::string write_source(const Bundle& bundle, const Interface& interface) {
  std::string text =
      fmt::format("#ifndef _GNU_SOURCE\n#define _GNU_SOURCE 1\n#endif\n\n{}\n{}\n{}\n{}\n{}", interface.header,
                  write_sizes(bundle), kBasics, write_tables(bundle), write_targets(bundle));
  const auto append = [&](std::string_view piece) { text += fmt::format("\n{}", piece); };
  if (has(bundle, Family::Nvptx) || has(bundle, Family::Amdgpu)) append(kGpu);
  if (has(bundle, Family::Nvptx)) append(kCuda);
  if (has(bundle, Family::Amdgpu)) append(kHip);
  if (has(bundle, Family::Cpu)) append(kCpu);
  append(kLaunch);
  return text + interface.definitions;
}

}  // namespace tilec::ahead
