#pragma once
#include <cstdint>

#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {

/// A block of a `dot`'s result that fits in the vector registers.
struct Block {
  ir::Element element = ir::Element::F32;
  int lanes = 1;
  int rows = 1;
  int columns = 1;

  int vectors() const { return (columns + lanes - 1) / lanes; }

  /// The block that does the most multiplications for each load, for a result of this size.
  static Block choose(const Processor& processor, ir::Element element, std::int64_t rows, std::int64_t columns);
};

/// Where a block's operands are. Pitches are the i64 counts of elements from one row to the next.
struct BlockOperands {
  llvm::Value* a;
  llvm::Value* a_pitch;
  /// Its rows are read as whole vectors.
  llvm::Value* b;
  std::int64_t b_pitch;
  llvm::Value* c;
  /// May be `c`.
  llvm::Value* result;
  std::int64_t c_pitch;
  /// The i64 length of the sums.
  llvm::Value* depth;
};

/// `result = c + a @ b` for one block. It calls a function of its own, which equal blocks share, and in which nothing
/// else competes for registers.
void multiply_block(const Program& program, const Block& block, const BlockOperands& operands);

}  // namespace tilec::codegen::cpu
