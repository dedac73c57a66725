#pragma once
#include "ir/function.h"

namespace tilec::transform {

/// Rounds each tile extent up to a power of two, which GPU layouts need. The added elements hold garbage: they are
/// masked off in memory operations and skipped by collectives, so no result changes.
///
/// Reports must have been lowered. Follow it with `simplify`. A padded tile may have more than 2^20 elements.
void pad_to_power_of_two(ir::Function& function);

}  // namespace tilec::transform
