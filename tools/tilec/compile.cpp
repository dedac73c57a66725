#include "tools/tilec/compile.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "tilec/tilec.h"
#include "tools/tilec/depfile.h"
#include "tools/tilec/emit_c.h"
#include "tools/tilec/exit_status.h"
#include "tools/tilec/files.h"
#include "tools/tilec/json.h"
#include "tools/tilec/messages.h"
#include "tools/tilec/modules.h"

namespace tilec::tool {
namespace {

/// `info` needs the layouts and the shared memory that LLVM IR has, and no more.
constexpr std::array<std::pair<std::string_view, Emit>, 6> kOutputKinds = {{
    {"ir", Emit::Ir},
    {"llvm", Emit::Llvm},
    {"asm", Emit::Assembly},
    {"ptx", Emit::Assembly},
    {"obj", Emit::Object},
    {"info", Emit::Llvm},
}};

constexpr std::array<std::pair<std::string_view, Emit>, 5> kEndings = {{
    {".tir", Emit::Ir},
    {".ll", Emit::Llvm},
    {".cubin", Emit::Object},
    {".hsaco", Emit::Object},
    {".o", Emit::Object},
}};

Emit output_kind(const CommandLine& line) {
  if (!line.emit) {
    for (const auto& [ending, emit] : kEndings) {
      if (line.output && line.output->ends_with(ending)) return emit;
    }
    return Emit::Assembly;
  }
  for (const auto& [word, emit] : kOutputKinds) {
    if (line.emit == word) return emit;
  }
  throw Error(fmt::format("unknown --emit '{}'; the kinds are ir, llvm, asm, ptx, obj, c and info", *line.emit));
}

CompileOptions compile_options(const CommandLine& line) {
  if (line.target == "") throw Error("unknown target ''");
  if (line.kernel == "") throw Error("unknown kernel ''");
  CompileOptions options{.kernel = line.kernel.value_or(""), .picks = parse_picks(line)};
  if (line.target) {
    options.target = *line.target;
  } else {
    options.target = line.device ? Device::open(*line.device).target() : Device::default_target();
  }
  return options;
}

}  // namespace

int compile(const CommandLine& line) {
  CompileOptions options = compile_options(line);
  if (line.depfile) OutputFiles::check(*line.depfile);
  if (line.emit == "c") {
    emit_c(line, options);
    return kDone;
  }
  if (line.prefix) throw UsageError("--prefix is for --emit c");
  options.emit = output_kind(line);
  const bool to_file = line.output && line.output != "-";
  if (to_file) {
    OutputFiles::check(*line.output);
  } else if (line.depfile) {
    throw UsageError("--depfile needs an output to make a rule for; name a file with -o");
  } else if (options.emit == Emit::Object && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("--emit obj gives binary output; name a file with -o");
  }

  Compiled compiled = load_module(line.files.front(), line).compile(options);
  std::string text = line.emit == "info" ? info_json(compiled) : std::move(compiled.code);
  if (to_file) {
    OutputFiles files;
    files.protect_inputs(line.files.front(), compiled.included_files);
    files.add(*line.output, std::move(text));
    if (line.depfile) files.add(*line.depfile, make_rule({*line.output}, line.files.front(), compiled.included_files));
    files.commit();
  } else {
    write_standard_output(text);
  }
  return kDone;
}

int check(const CommandLine& line) {
  const CompileOptions options = compile_options(line);
  int worst = kDone;
  for (const std::string& file : line.files) {
    const int status = exit_status_of([&] {
      load_module(file, line).check(options);
      return kDone;
    });
    worst = std::max(worst, status);
  }
  return worst;
}

}  // namespace tilec::tool
