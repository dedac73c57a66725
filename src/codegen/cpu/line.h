#pragma once
#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <optional>

#include "ir/opcode.h"

namespace tilec::codegen::cpu {

/// Integers or addresses that step evenly along a row: element j is `start + j * step`, cut to the element's width.
struct Line {
  /// An i64 or a pointer.
  llvm::Value* start = nullptr;
  /// An i64; in bytes for addresses.
  llvm::Value* step = nullptr;
  /// An i1. The line is right only if this is true at run time: for one thing, that no narrower integer wrapped.
  llvm::Value* holds = nullptr;
  /// For i32: it was summed in 64 bits from operations that the licence of `offset` covers, so as an index it needs no
  /// cutting. A line of addresses is therefore right only for the elements that are accessed.
  bool is_licensed = false;

  std::optional<std::int64_t> constant_step() const;
};

/// How much of a row a mask is known to settle. Both are i64.
struct Prefix {
  /// The first this many elements are true.
  llvm::Value* all_true;
  /// All after the first this many are false.
  llvm::Value* any_true;
};

/// Arithmetic on the lines along a row of one extent. It emits only scalar instructions.
class LineAlgebra {
 public:
  LineAlgebra(llvm::IRBuilder<>& builder, std::int64_t extent) : b_(builder), extent_(extent) {}

  Line flat(llvm::Value* scalar) const;
  /// 0, 1, 2, ….
  Line counting() const;

  /// Nothing if the result is not a line.
  std::optional<Line> binary(ir::Opcode opcode, const Line& x, const Line& y, int width) const;
  /// The same numbers as i64, read from `width` bits.
  Line extend(const Line& x, int width, bool is_signed) const;
  Line offset(const Line& pointer, const Line& index, int index_width, std::int64_t scale) const;

  /// For slt, sle, ult and ule.
  std::optional<Prefix> compare(ir::Opcode opcode, const Line& x, const Line& y, int width) const;
  Prefix uniform_prefix(llvm::Value* condition) const;

  /// These fold constants, which is how a caller learns that nothing is left to check at run time.
  llvm::Value* both(llvm::Value* a, llvm::Value* b) const;
  llvm::Value* least(llvm::Value* a, llvm::Value* b) const;

 private:
  llvm::Value* last(const Line& x) const;
  Line without_overflow(const Line& x, int width, bool is_signed) const;

  llvm::IRBuilder<>& b_;
  std::int64_t extent_;
};

}  // namespace tilec::codegen::cpu
