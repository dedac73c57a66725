#pragma once
#include <cstdint>

namespace tilec::test {

/// How often this thread has called `operator new`, in the test program or in any library.
std::int64_t allocation_count();

}  // namespace tilec::test
