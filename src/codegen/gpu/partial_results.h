#pragma once
#include <map>

#include "codegen/gpu/emit_operation.h"

namespace tilec::codegen::gpu {

/// A thread's elements, by the register bits of their numbers. Each has one value for each tile of the operation.
using Elements = std::map<Bits, Registers>;

/// From the first `count` of `tiles`, which have `layout`.
Elements to_elements(const Tiles& tiles, std::size_t count, const Layout& layout);
Tiles to_tiles(const Elements& elements);

/// Combines two elements by the operation's region.
Registers combine(const Site& site, const Registers& left, const Registers& right);
/// `condition ? a : b`.
Registers choose(llvm::IRBuilder<>& builder, llvm::Value* condition, const Registers& a, const Registers& b);
/// Shuffles all the elements together, so that narrow ones share words.
Elements shuffle_all(Thread& thread, ir::ShuffleMode mode, Elements elements, llvm::Value* amount, int width);

/// Writes `partial` to the operation's scratch memory, and waits for the block. Then reads each of the elements
/// `wanted`, in which `whole` are given outright and the other thread bits are the thread's own.
Elements pass_through_scratch(const Site& site, const Elements& partial, Bits whole, const std::vector<Bits>& wanted);

}  // namespace tilec::codegen::gpu
