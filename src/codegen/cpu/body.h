#pragma once
#include <array>

#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {

/// Which program this is, of how many: i32 values, by axis.
struct GridPlace {
  std::array<llvm::Value*, 3> program_ids;
  std::array<llvm::Value*, 3> extents;
};

/// Emits a kernel's body, in order. Scalars become LLVM values; each stored tile, and each operation that acts on a
/// whole tile, becomes a loop nest.
void emit_body(Program& program, const ir::Region& body, const LlvmValues& arguments, const GridPlace& place);

}  // namespace tilec::codegen::cpu
