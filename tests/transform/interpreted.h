#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace tilec::tests {

using Words = std::vector<std::int64_t>;

/// Verifies the kernel and runs it on the interpreter. Its pointer parameters take `buffers` in order, null for an
/// empty one, and its others take `scalars`.
void interpret(const ir::Function& function, const std::vector<Words*>& buffers, const Words& scalars = {},
               std::uint32_t programs = 1);

std::size_t count_operations(const ir::Function& function, ir::Opcode opcode);

}  // namespace tilec::tests
