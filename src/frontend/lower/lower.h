#pragma once
#include <span>

#include "frontend/typed/reporter.h"
#include "frontend/typed/tree.h"
#include "ir/function.h"

namespace tilec::lower {

/// Inlines every call, and dissolves structs, masks and early exits. Fills in all but the metaparameters. Reports the
/// mistakes that show only where a mask meets what it covers, and broken `read_only` and `write_only` promises.
ir::Function lower_kernel(const typed::Kernel& kernel, std::span<const ir::Parameter> tables,
                          typed::Reporter& reporter);

/// Reports the same mistakes in a function that no kernel calls.
void check_masks(const typed::Function& function, std::span<const ir::Parameter> tables, typed::Reporter& reporter);

}  // namespace tilec::lower
