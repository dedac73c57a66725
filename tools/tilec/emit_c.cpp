#include "tools/tilec/emit_c.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tilec/launchers.h"
#include "tools/tilec/depfile.h"
#include "tools/tilec/files.h"
#include "tools/tilec/messages.h"
#include "tools/tilec/modules.h"

namespace tilec::tool {
namespace {

std::string output_stem(const CommandLine& line) {
  std::string stem = line.output.value_or("");
  if (stem.ends_with(".c") || stem.ends_with(".h")) stem.resize(stem.size() - 2);
  if (stem.empty() || stem == "-" || stem.ends_with('/')) {
    throw UsageError("--emit c writes OUT.h and OUT.c; name them with -o OUT");
  }
  return stem;
}

std::vector<TargetIr> listed_targets(std::string_view list) {
  std::vector<TargetIr> targets;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    if (end == start) throw Error(fmt::format("unknown target '' in the list '{}'", list));
    targets.push_back({.target = std::string(list.substr(start, end - start))});
    start = end + 1;
  }
  return targets;
}

}  // namespace

void emit_c(const CommandLine& line, CompileOptions options) {
  const std::string stem = output_stem(line);
  std::vector<std::string> outputs = {stem + ".c", stem + ".h"};
  for (const std::string& path : outputs) OutputFiles::check(path);

  ModuleOptions settings = module_options(line);
  std::set<std::string> shown;
  settings.on_warnings = [&](std::string_view report, auto) {
    if (shown.emplace(report).second) write_standard_error(report);
  };
  const Module module = load_module(line.files.front(), settings);
  std::vector<TargetIr> targets = listed_targets(options.target);
  std::vector<std::string> included;
  options.emit = Emit::Ir;
  for (TargetIr& target : targets) {
    options.target = target.target;
    Compiled compiled = module.compile(options);
    target.text = std::move(compiled.code);
    included.insert(included.end(), compiled.included_files.begin(), compiled.included_files.end());
  }

  Launchers launchers = make_launchers(targets, line.prefix.value_or("tl_"), settings);
  for (const std::string& kernel : launchers.silenced) {
    const std::string warning = fmt::format("'{}' calls printf, which prints nothing through a C launcher", kernel);
    if (line.warnings_are_errors) throw Error(warning);
    write_standard_error(fmt::format("tilec: warning: {}\n", warning));
  }
  OutputFiles files;
  files.protect_inputs(line.files.front(), included);
  files.add(outputs[0], std::move(launchers.source));
  files.add(outputs[1], std::move(launchers.header));
  if (!launchers.object.empty()) files.add(outputs.emplace_back(stem + ".o"), std::move(launchers.object));
  if (line.depfile) files.add(*line.depfile, make_rule(outputs, line.files.front(), included));
  files.commit();
}

}  // namespace tilec::tool
