#pragma once
#include <string>
#include <string_view>

namespace tilec::codegen::nvptx {

/// The cubin for this PTX. Throws support::UserError if there is no `ptxas`, or it fails.
std::string run_ptxas(std::string_view ptx, std::string_view target);

}  // namespace tilec::codegen::nvptx
