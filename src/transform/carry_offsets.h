#pragma once
#include "ir/function.h"

namespace tilec::transform {

/// Where a loop carries a tile of pointers or integers that only ever advances by one amount in all its elements,
/// carries that amount instead: `p += step` becomes `first + total`, with `first` fixed and `total` a scalar. Addresses
/// then stay recognisable as a base and strides. It leaves dead operations behind.
void carry_offsets(ir::Function& function);

}  // namespace tilec::transform
