#include "codegen/cpu/transpose.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "codegen/cpu/positions.h"

namespace tilec::codegen::cpu {
namespace {

using llvm::Value;

/// Each round swaps one bit of the row's number with the same bit of the lane's.
void turn(llvm::IRBuilder<>& b, LlvmValues& rows) {
  const int side = static_cast<int>(rows.size());
  for (int bit = 1; bit < side; bit *= 2) {
    std::vector<int> low;
    std::vector<int> high;
    for (int lane = 0; lane < side; ++lane) {
      low.push_back((lane & bit) == 0 ? lane : side + lane - bit);
      high.push_back(low.back() + bit);
    }
    for (int row = 0; row < side; ++row) {
      if ((row & bit) != 0) continue;
      Value* upper = rows[row];
      rows[row] = b.CreateShuffleVector(upper, rows[row + bit], low);
      rows[row + bit] = b.CreateShuffleVector(upper, rows[row + bit], high);
    }
  }
}

}  // namespace

void emit_transpose(const Program& program, const ir::Op& op) {
  llvm::IRBuilder<>& b = program.builder;
  const ir::Type& type = op.result()->type;
  const auto order = op.attribute_list();
  // Two of the result's axes: that of its own rows, and that along which the source's rows run.
  const int across = type.rank() - 1;
  const auto down = static_cast<int>(std::ranges::find(order, across) - order.begin());
  const std::int64_t most =
      std::min(program.native_lanes(), program.processor.vector_bytes / ir::byte_size(type.element));
  const auto side =
      static_cast<int>(std::bit_floor<std::uint64_t>(std::min({most, type.shape[across], type.shape[down]})));

  const std::vector<std::int64_t> to_strides = strides_of(type.shape);
  const std::vector<std::int64_t> source_strides = strides_of(op.operands[0]->type.shape);
  std::vector<std::int64_t> from_strides;
  for (const std::int64_t axis : order) from_strides.push_back(source_strides[axis]);
  ir::Shape blocks = type.shape;
  for (const int axis : {across, down}) blocks[axis] = (blocks[axis] + side - 1) / side;

  for_each_position(program, blocks, type.rank(), [&](LlvmValues corner) {
    // The last block overlaps the one before, rather than hang over the edge.
    for (const int axis : {across, down}) {
      corner[axis] = b.CreateBinaryIntrinsic(llvm::Intrinsic::smin, b.CreateNSWMul(corner[axis], b.getInt32(side)),
                                             b.getInt32(type.shape[axis] - side));
    }
    Value* from =
        program.address(program.buffers.at(op.operands[0]), type.element, index_of(program, corner, from_strides));
    Value* to = program.address(program.buffers.at(op.result()), type.element, index_of(program, corner, to_strides));
    const auto row = [&](Value* first, std::int64_t pitch, int k) {
      return program.elementwise.offset(first, b.getInt64(pitch * k), ir::byte_size(type.element));
    };
    LlvmValues rows;
    for (int k = 0; k < side; ++k) rows.push_back(program.read(row(from, from_strides[across], k), type.element, side));
    turn(b, rows);
    for (int k = 0; k < side; ++k) program.write(row(to, to_strides[down], k), rows[k]);
  });
}

}  // namespace tilec::codegen::cpu
