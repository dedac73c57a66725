#pragma once
#include <functional>
#include <string_view>

namespace tilec::tool {

/// Whether standard error is a terminal that takes colour, and NO_COLOR is not set.
bool wants_color();

void write_standard_error(std::string_view text);

/// Runs a command, says on standard error what stops it, and gives the exit status.
int exit_status_of(const std::function<int()>& command);

}  // namespace tilec::tool
