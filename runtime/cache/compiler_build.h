#pragma once
#include <string>

namespace tilec::cache {

/// Bytes that differ between any two builds of the compiler: the ELF build id of the program or shared library that
/// holds it, LLVM and the math library included. Empty if the linker wrote none.
const std::string& compiler_build();

}  // namespace tilec::cache
