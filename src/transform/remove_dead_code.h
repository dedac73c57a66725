#pragma once
#include "ir/function.h"

namespace tilec::transform {

/// Removes from a kernel's body each operation that nothing written to memory depends on, and each such carried value,
/// result of an `if` or `map`, and tile of a `reduce`, `scan` or `shuffle`.
void remove_dead_code(ir::Function& function);

}  // namespace tilec::transform
