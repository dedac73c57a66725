#pragma once
#include "tools/tilec/command_line.h"

namespace tilec::tool {

/// `tilec cache`. Gives the exit status, or throws.
int manage_cache(const CommandLine& line);

}  // namespace tilec::tool
