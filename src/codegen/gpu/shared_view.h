#pragma once
#include <span>

#include "codegen/gpu/thread.h"

namespace tilec::codegen::gpu {

/// An array in shared memory, as one thread addresses it: each position is `varying` XOR a constant.
struct SharedView {
  llvm::Value* base = nullptr;
  ir::Element element = ir::Element::I32;
  /// An i32, or null for 0.
  llvm::Value* varying = nullptr;
  /// The bits that `varying` may have.
  Bits varying_bits = 0;

  /// Moved by `offset`, an i32 that has only `bits`.
  SharedView moved(llvm::IRBuilder<>& builder, llvm::Value* offset, Bits bits) const;
  /// Moved by the thread's image under `bases`.
  SharedView moved(Thread& thread, const Bases& bases) const;
  llvm::Value* address(llvm::IRBuilder<>& builder, Bits position) const;
};

/// These use the widest vectors that the positions allow.
Registers read_shared(Thread& thread, const SharedView& view, std::span<const Bits> positions);
void write_shared(Thread& thread, const SharedView& view, std::span<const Bits> positions, const Registers& values);

/// How `count` elements travel to or from memory. Narrow ones go as words, which no back end takes apart.
llvm::Type* memory_type(llvm::Type* element, unsigned count);

}  // namespace tilec::codegen::gpu
