#pragma once
#include <cstdint>
#include <vector>

#include "codegen/cpu/program.h"

/// Positions in a tile: an i32 for each axis.
namespace tilec::codegen::cpu {

/// The last axis with more than one element, or else the last.
int row_axis(const ir::Shape& shape);

/// Between neighbours on each axis, in elements.
std::vector<std::int64_t> strides_of(const ir::Shape& shape);

/// Loops over the first `count` axes of `shape`. `body` gets an i32 for every axis, 0 for the others.
void for_each_position(const Program& program, const ir::Shape& shape, int count,
                       llvm::function_ref<void(const LlvmValues&)> body);

/// The i32 number of the element there.
llvm::Value* index_of(const Program& program, const LlvmValues& position, const std::vector<std::int64_t>& strides);

}  // namespace tilec::codegen::cpu
