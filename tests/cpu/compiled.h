#pragma once
#include <string>
#include <vector>

#include "ir/function.h"
#include "tests/transform/interpreted.h"

namespace tilec::tests {

/// Those of this machine and of the x86-64 levels that can run here.
std::vector<std::string> runnable_processors();

/// As `interpret`, but on the cpu device.
void run_compiled(const std::string& processor, const ir::Function& function, const std::vector<Words*>& buffers,
                  const Words& scalars = {});

}  // namespace tilec::tests
