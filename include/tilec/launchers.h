#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tilec/export.h"
#include "tilec/module.h"

namespace tilec {

/// A source as Module::compile gives it for `target`, with Emit::Ir.
struct TargetIr {
  std::string target;
  std::string text;
};

/// C that launches kernels with neither tilec nor LLVM.
struct Launchers {
  std::string header;
  /// It holds the GPUs' code, and does not include the header.
  std::string source;
  /// Empty unless a target is a CPU.
  std::string object;
  /// The kernels that call `printf`, which prints nothing through a launcher.
  std::vector<std::string> silenced;
};

/// Each kernel gets `int PREFIXname(void* stream, parameters...)`, which picks among the targets as the program runs.
/// They must agree on the kernels and their parameters, and only one may be a CPU. Of `options`, those for the back
/// ends and the cache count.
TILEC_API Launchers make_launchers(std::span<const TargetIr> targets, std::string_view prefix = "tl_",
                                   const ModuleOptions& options = {});

}  // namespace tilec
