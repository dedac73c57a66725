#pragma once
#include "ir/function.h"

namespace tilec::codegen::cpu {

/// Writes in terms of other operations those that gain nothing from a loop nest of their own. Afterwards there is no
/// `shuffle`, `ballot` or `barrier`, no scan is exclusive, each `remap` has a divisor of 1, and the operands of a `dot`
/// have the type of its result.
void expand_operations(ir::Function& function);

}  // namespace tilec::codegen::cpu
