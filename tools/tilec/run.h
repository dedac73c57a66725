#pragma once
#include "tools/tilec/command_line.h"

namespace tilec::tool {

// The commands that use devices. Each gives the exit status, or throws.

int run(const CommandLine& line);
int bench(const CommandLine& line);
int list_devices();

}  // namespace tilec::tool
