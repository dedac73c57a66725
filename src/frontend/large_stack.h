#pragma once
#include <functional>

namespace tilec::frontend {

/// Runs `work` to its end on a stack with room for the deepest nesting that the language allows, whatever the caller's
/// thread has. What it throws is thrown here.
void run_on_large_stack(const std::function<void()>& work);

}  // namespace tilec::frontend
