#pragma once
#include "codegen/gpu/chip.h"
#include "codegen/gpu/layouts.h"
#include "ir/operation.h"

namespace tilec::codegen::gpu {

/// The matrix instruction that a `dot` runs on, or null for FMAs.
const MatrixInstruction* choose_instruction(const Chip& chip, const ir::Op& dot, Block block);

/// The layout of a dot's result. `whole_rows` spreads warps over rows first, which keeps a reduction of each row,
/// and its way into another dot, within a warp; otherwise warps get square pieces, which share the most operands.
Layout accumulator_layout(const Chip& chip, const ir::Op& dot, Block block, bool whole_rows);

/// An operand of a dot.
struct DotMatrix {
  /// The bits that the registers of one instruction run over, in its order. Empty for FMAs.
  Bases fragment;
  /// The layout that each thread needs, all of K included.
  Layout layout;
  /// The map from the numbers of the result's elements, and that from positions along K.
  Bases from_result;
  Bases from_depth;
};

struct DotPlan {
  const MatrixInstruction* instruction;
  DotMatrix a;
  DotMatrix b;
  Bases result_fragment;
};

/// For a dot whose result has the layout that accumulator_layout gave.
DotPlan plan_dot(const Chip& chip, const ir::Op& dot, const Layout& accumulator);

}  // namespace tilec::codegen::gpu
