#pragma once
#include "ir/function.h"

namespace tilec::transform {

/// Turns `c + dot(a, b, 0)` into `dot(a, b, c)` where nothing else uses the product. Returns whether it did, which
/// leaves dead code.
bool accumulate_in_dots(ir::Function& function);

}  // namespace tilec::transform
