#pragma once
#include "tilec/module.h"
#include "tools/tilec/command_line.h"

namespace tilec::tool {

/// `--emit c`. The target in `options` is a list.
void emit_c(const CommandLine& line, CompileOptions options);

}  // namespace tilec::tool
