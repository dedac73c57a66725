#pragma once
#include "ir/function.h"

namespace tilec::transform {

/// Makes a kernel's body lean: folds integer constants and identities, takes constant branches, shares equal
/// operations, moves cheap ones out of loops and removes what is unused. Elementwise work on broadcasts is done at the
/// small shape, and index tiles become sums of one range per axis, which the analyses can see through.
///
/// No floating result changes, except in the order of a `dot`'s sum, and the licence of `offset` never reaches further
/// than it did. The function must have no layouts yet.
void simplify(ir::Function& function);

}  // namespace tilec::transform
