#include "tilec/launchers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <utility>

#include "driver/pipeline.h"
#include "ir/rewrite.h"
#include "runtime/ahead/bundle.h"
#include "runtime/ahead/c_interface.h"
#include "runtime/ahead/c_source.h"
#include "runtime/cache/cached_build.h"
#include "runtime/exceptions.h"
#include "runtime/module_state.h"
#include "support/large_stack.h"
#include "tilec/error.h"

namespace tilec {
namespace {

using driver::Family;

void check_identifier(std::string_view name, std::string_view what) {
  const auto is_allowed = [](unsigned char c) { return c == '_' || (c < 128 && std::isalnum(c) != 0); };
  if (std::ranges::all_of(name, is_allowed) && name.find_first_of("0123456789") != 0) return;
  throw Error(fmt::format("the {} '{}' cannot be part of a name in C", what, name));
}

void check_targets(std::span<const TargetIr> targets) {
  if (targets.empty()) throw Error("launchers need at least one target");
  std::string_view cpu;
  for (const TargetIr& listed : targets) {
    if (std::ranges::count(targets, listed.target, &TargetIr::target) > 1) {
      throw Error(fmt::format("the target '{}' is listed twice", listed.target));
    }
    if (driver::resolve_target(listed.target).family != Family::Cpu) continue;
    if (!cpu.empty()) throw Error(fmt::format("'{}' and '{}' are both CPUs; list only one", cpu, listed.target));
    cpu = listed.target;
  }
}

ahead::Variant compile_variant(const TargetIr& source, std::string_view prefix, const ModuleOptions& options,
                               std::vector<std::string>& silenced) {
  const runtime::ModuleState state(driver::Language::IrText, "<ir>", source.text, options);
  return state.run_compiler([&] {
    const driver::Target target = driver::resolve_target(source.target);
    runtime::Warnings none;
    ahead::Variant variant{source.target, target.family, state.instantiate({target}, none).module};
    if (variant.module.functions.empty()) throw Error(fmt::format("there is no kernel for {}", source.target));
    ir::Module module;
    for (const ir::Function& kernel : variant.module.functions) {
      check_identifier(kernel.name, "kernel");
      module.functions.push_back(ir::clone(kernel));
      // A host object's symbols join the program's, which may have a function of the kernel's name.
      if (target.family == Family::Cpu) module.functions.back().name.insert(0, fmt::format("tilec_kernel_{}", prefix));
    }
    const auto stage = target.family == Family::Nvptx ? codegen::Stage::Assembly : codegen::Stage::Object;
    driver::Build build = cache::build(state.store(), std::move(module), target,
                                       {.stage = stage, .codegen = {.fast_math = options.fast_math}});
    for (std::size_t i = 0; i < build.report_sites.size(); ++i) {
      const std::string& name = variant.module.functions[i].name;
      if (!build.report_sites[i].empty() && std::ranges::count(silenced, name) == 0) silenced.push_back(name);
    }
    variant.output = std::move(build.output);
    return variant;
  });
}

void check_agreement(const ahead::Variant& first, const ahead::Variant& other) {
  const auto refuse = [&](std::string_view difference) {
    throw Error(fmt::format("{} and {} have different {}, so they cannot share launchers", first.target, other.target,
                            difference));
  };
  const auto& [ours, theirs] = std::pair(std::span(first.module.functions), std::span(other.module.functions));
  if (!std::ranges::equal(ours, theirs, {}, &ir::Function::name, &ir::Function::name)) refuse("kernels");
  const auto is_same = [](const ir::Parameter& a, const ir::Parameter& b) {
    return a.type == b.type && a.spelling == b.spelling;
  };
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (!std::ranges::equal(ahead::declared_parameters(ours[i]), ahead::declared_parameters(theirs[i]), is_same)) {
      refuse(fmt::format("parameters for '{}'", ours[i].name));
    }
  }
}

void add_table(std::vector<ahead::Table>& tables, std::size_t kernel, const ir::Parameter& parameter) {
  check_identifier(parameter.name, "table");
  const auto known = std::ranges::find_if(tables, [&](const ahead::Table& table) {
    return table.kernel == kernel && table.parameter.name == parameter.name;
  });
  if (known == tables.end()) {
    tables.push_back({kernel, parameter});
  } else if (known->parameter.table_bytes != parameter.table_bytes || known->parameter.spelling != parameter.spelling) {
    throw Error(fmt::format("the table '{}' differs between targets, so they cannot share launchers", parameter.name));
  }
}

Launchers bundle_launchers(std::span<const TargetIr> targets, std::string_view prefix, const ModuleOptions& options) {
  Launchers launchers;
  ahead::Bundle bundle{.prefix = std::string(prefix)};
  for (const TargetIr& target : targets) {
    const ahead::Variant& variant =
        bundle.variants.emplace_back(compile_variant(target, prefix, options, launchers.silenced));
    check_agreement(bundle.variants.front(), variant);
    if (variant.family == Family::Cpu) launchers.object = variant.output.code;
    for (std::size_t kernel = 0; kernel < variant.module.functions.size(); ++kernel) {
      for (const ir::Parameter& parameter : variant.module.functions[kernel].parameters) {
        if (parameter.kind == ir::ParameterKind::Table) add_table(bundle.tables, kernel, parameter);
      }
    }
  }
  const ahead::Interface interface = ahead::write_interface(bundle);
  launchers.header = interface.header;
  launchers.source = ahead::write_source(bundle, interface);
  return launchers;
}

}  // namespace

Launchers make_launchers(std::span<const TargetIr> targets, std::string_view prefix, const ModuleOptions& options) {
  if (options.checked) throw Error("C launchers cannot report a failed assertion, so they cannot be checked");
  check_identifier(prefix, "prefix");
  return runtime::with_public_errors([&] {
    return support::on_large_stack([&] {
      check_targets(targets);
      return bundle_launchers(targets, prefix, options);
    });
  });
}

}  // namespace tilec
