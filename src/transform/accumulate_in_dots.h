#pragma once
#include "ir/function.h"

namespace tilec::transform {

/// Turns `c + dot(a, b, 0)` into `dot(a, b, c)` where the sum is in the same expression, or is of integers, and nothing
/// else uses the product. Returns whether it did, which leaves dead code.
bool accumulate_in_dots(ir::Function& function);

}  // namespace tilec::transform
