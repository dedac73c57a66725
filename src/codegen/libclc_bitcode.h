#pragma once
#include <string_view>

#include "codegen/arithmetic_target.h"

namespace tilec::codegen {

/// One of libclc's builds, cut down to the functions that CMakeLists.txt lists.
std::string_view libclc_bitcode(MathLibrary library);

}  // namespace tilec::codegen
