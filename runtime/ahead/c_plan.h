#pragma once
#include <string>

#include "ir/function.h"

namespace tilec::ahead {

/// The body of a C function `int (const uint64_t* words, int64_t* grid)` that checks a kernel's promises and then,
/// unless `grid` is null, evaluates its `grid(…)`. Each word is an argument, zero-extended.
std::string write_plan(const ir::Function& kernel);

}  // namespace tilec::ahead
