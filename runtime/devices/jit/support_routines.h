#pragma once
#include <string>
#include <vector>

namespace tilec::devices::jit {

struct Routine {
  std::string name;
  const void* address = nullptr;
};

/// What compiled code may call without asking: libm, memcpy and its kin, and conversions that a CPU may lack.
std::vector<Routine> support_routines();

}  // namespace tilec::devices::jit
