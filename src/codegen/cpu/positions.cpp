#include "codegen/cpu/positions.h"

#include <algorithm>
#include <cstddef>

namespace tilec::codegen::cpu {

int row_axis(const ir::Shape& shape) {
  const auto found = std::find_if(shape.rbegin(), shape.rend(), [](std::int64_t extent) { return extent > 1; });
  return static_cast<int>(found == shape.rend() ? shape.size() : shape.rend() - found) - 1;
}

std::vector<std::int64_t> strides_of(const ir::Shape& shape) {
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (std::size_t k = shape.size(); k-- > 1;) strides[k - 1] = strides[k] * shape[k];
  return strides;
}

void for_each_position(const Program& program, const ir::Shape& shape, int count,
                       llvm::function_ref<void(const LlvmValues&)> body) {
  if (count == 0) return body(LlvmValues(shape.size(), program.builder.getInt32(0)));
  for_each_position(program, shape, count - 1, [&](LlvmValues position) {
    program.repeat(program.builder.getInt32(shape[count - 1]), 1, [&](llvm::Value* counter) {
      position[count - 1] = counter;
      body(position);
    });
  });
}

llvm::Value* index_of(const Program& program, const LlvmValues& position, const std::vector<std::int64_t>& strides) {
  llvm::IRBuilder<>& b = program.builder;
  llvm::Value* index = b.getInt32(0);
  for (std::size_t k = 0; k < strides.size(); ++k) {
    index = b.CreateNSWAdd(index, b.CreateNSWMul(position[k], b.getInt32(strides[k])));
  }
  return index;
}

}  // namespace tilec::codegen::cpu
