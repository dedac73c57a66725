#pragma once
#include <unordered_set>

#include "codegen/gpu/chip.h"
#include "ir/function.h"

namespace tilec::codegen::gpu {

/// Pointer tiles of which no two places, in any threads, hold the same address.
using PrivatePointers = std::unordered_set<const ir::Value*>;

/// Gives every tile a layout, and each load and store its vector width. Where a tile is wanted in several layouts,
/// a cheap one is computed in each and any other is converted, by `exchange`, or by `stage` and `fetch`.
/// Follows `legalize`.
PrivatePointers assign_layouts(ir::Function& function, const Chip& chip);

}  // namespace tilec::codegen::gpu
