#pragma once
#include <functional>

#include "ir/operation.h"

namespace tilec::analysis {

/// Visits each way in which an `if`, `for` or `while` hands a value on unchanged: from an operand or a yield, to a
/// region's argument or a result. Does nothing for other operations.
void for_each_flow(const ir::Op& op, const std::function<void(ir::Value* from, ir::Value* to)>& visit);

}  // namespace tilec::analysis
