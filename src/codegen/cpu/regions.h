#pragma once
#include "codegen/cpu/program.h"

/// The scalar regions of `map`, `reduce` and `scan`, run on several elements at once.
namespace tilec::codegen::cpu {

/// A vector's worth if the region only computes and branches; 1 if it loops or touches memory.
int most_lanes(const Program& program, const ir::Region& region);

/// Returns what it yields. With several lanes, an `if` runs both ways and selects, which is safe as no operation traps.
LlvmValues run_region(const Program& program, const ir::Region& region, const LlvmValues& arguments, int lanes);

}  // namespace tilec::codegen::cpu
