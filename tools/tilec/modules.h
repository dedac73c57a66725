#pragma once
#include <string>

#include "tilec/tilec.h"
#include "tools/tilec/command_line.h"

namespace tilec::tool {

/// One of the command line's files, with its options. Warnings go to standard error.
Module load_module(const std::string& file, const CommandLine& line);
Module load_module(const std::string& file, const ModuleOptions& options);

ModuleOptions module_options(const CommandLine& line);

/// What `--set` gives.
Picks parse_picks(const CommandLine& line);

}  // namespace tilec::tool
