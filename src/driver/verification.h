#pragma once
#include <string_view>

#include "ir/function.h"
#include "ir/verifier.h"

namespace tilec::driver {

/// With TILEC_VERIFY=1 in the environment, throws support::InternalError if the pass just run broke a rule of the IR.
void verify_if_asked(const ir::Function& function, ir::Dialect dialect, std::string_view pass);

}  // namespace tilec::driver
