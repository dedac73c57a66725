#pragma once
#include <string>
#include <string_view>

namespace tilec::codegen::amdgpu {

/// Links an object into the shared object that the driver loads.
std::string link(std::string_view object);

}  // namespace tilec::codegen::amdgpu
