#pragma once
#include "tools/tilec/command_line.h"

namespace tilec::tool {

// The commands that run nothing. Each gives the exit status, or throws.

int compile(const CommandLine& line);
/// Goes on to the next file after one with errors.
int check(const CommandLine& line);

}  // namespace tilec::tool
