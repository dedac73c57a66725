#pragma once
#include "tools/tilec/command_line.h"

namespace tilec::tool {

/// `tilec tune`. Gives the exit status, or throws.
int tune(const CommandLine& line);

}  // namespace tilec::tool
