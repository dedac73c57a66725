#include "codegen/cpu/dot.h"

#include <cstdint>

#include "codegen/cpu/chunk.h"
#include "codegen/cpu/micro_kernel.h"
#include "codegen/cpu/nests.h"

namespace tilec::codegen::cpu {
namespace {

using llvm::Value;

class Dot {
 public:
  Dot(Program& program, const ir::Op& op)
      : program_(program),
        b_(program.builder),
        left_(op.operands[0]),
        right_(op.operands[1]),
        shape_(op.result()->type.shape),
        last_(op.result()->type.rank() - 1),
        rows_(shape_[last_ - 1]),
        columns_(shape_[last_]),
        depth_(left_->type.shape[last_]),
        block_(Block::choose(program.processor, op.result()->type.element, rows_, columns_)),
        panel_width_(block_.vectors() * block_.lanes),
        result_(program.buffers.at(op.result())),
        addend_(result_) {
    const Time now = program.plan.time_of(op);
    const std::int64_t panels = (columns_ + panel_width_ - 1) / panel_width_;
    panels_ = program.allocate({block_.element, {panels, depth_, panel_width_}}, now, now);
    if (!program.plan.is_stored(left_)) band_ = program.allocate({block_.element, {block_.rows, depth_}}, now, now);
    if (program.plan.is_stored(op.operands[2])) {
      addend_ = program.buffers.at(op.operands[2]);
    } else {
      copy_tile(program, op.operands[2], result_);
    }
  }

  void emit() {
    for_each_position(program_, shape_, last_ - 1, [&](const LlvmValues& batch) {
      pack_panels(batch);
      program_.repeat(rows_, block_.rows, [&](Value* top) { multiply_band(with_row(batch, top)); });
    });
  }

 private:
  LlvmValues with_row(LlvmValues position, Value* row) const {
    position[last_ - 1] = row;
    return position;
  }

  Value* address(Buffer buffer, Value* index) const { return program_.address(buffer, block_.element, index); }
  Value* advance(Value* address, Value* count) const {
    return program_.elementwise.offset(address, count, ir::byte_size(block_.element));
  }

  void pack_panels(const LlvmValues& batch) {
    program_.repeat(depth_, 1, [&](Value* k) {
      Row row(program_, right_->type.shape, last_, with_row(batch, k), block_.lanes);
      const Strand* strand = row.strand(right_);
      Value* start = address(panels_, b_.CreateNSWMul(k, b_.getInt32(panel_width_)));
      row.run([&](Chunk& chunk) {
        Value* panel = b_.CreateUDiv(chunk.first(), b_.getInt64(panel_width_));
        Value* index = b_.CreateAdd(chunk.first(), b_.CreateMul(panel, b_.getInt64((depth_ - 1) * panel_width_)));
        program_.write(advance(start, index), chunk.get(strand));
      });
    });
  }

  /// Returns the address of the band's rows of `a`.
  Value* pack_band(const LlvmValues& corner) {
    if (program_.plan.is_stored(left_)) {
      return address(program_.buffers.at(left_), index_of(program_, corner, strides_of(left_->type.shape)));
    }
    Value* top = corner[last_ - 1];
    Value* height = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, b_.CreateSub(b_.getInt32(rows_), top),
                                             b_.getInt32(block_.rows));
    program_.loop(b_.getInt32(0), height, 1, {}, [&](Value* r, const LlvmValues&) {
      Row row(program_, left_->type.shape, last_, with_row(corner, b_.CreateNSWAdd(top, r)), program_.native_lanes());
      const Strand* strand = row.strand(left_);
      Value* start = b_.CreateNSWMul(r, b_.getInt32(depth_));
      row.run([&](Chunk& chunk) {
        program_.write(chunk.address(band_, block_.element, start), chunk.get(strand), chunk.inside());
      });
      return LlvmValues{};
    });
    return address(band_, nullptr);
  }

  void multiply_band(const LlvmValues& corner) {
    Value* band = pack_band(corner);
    Value* start = index_of(program_, corner, strides_of(shape_));
    const auto multiply = [&](int height) {
      multiply_panels(band, start, height);
      return LlvmValues{};
    };
    const int spare_rows = static_cast<int>(rows_ % block_.rows);
    if (spare_rows == 0) return multiply_panels(band, start, block_.rows);
    emit_if(
        b_, b_.CreateICmpSLT(corner[last_ - 1], b_.getInt32(rows_ - spare_rows)), [&] { return multiply(block_.rows); },
        [&] { return multiply(spare_rows); });
  }

  void multiply_panels(Value* band, Value* start, int height) {
    const auto multiply = [&](Value* column, int width) {
      Value* index = b_.CreateNSWAdd(start, column);
      multiply_block(program_, {block_.element, block_.lanes, height, width},
                     {.a = band,
                      .a_pitch = b_.getInt64(depth_),
                      .b = address(panels_, b_.CreateNSWMul(column, b_.getInt32(depth_))),
                      .b_pitch = panel_width_,
                      .c = address(addend_, index),
                      .result = address(result_, index),
                      .c_pitch = columns_,
                      .depth = b_.getInt64(depth_)});
    };
    const int spare_columns = static_cast<int>(columns_ % block_.columns);
    program_.repeat(columns_ - spare_columns, block_.columns, [&](Value* column) { multiply(column, block_.columns); });
    if (spare_columns != 0) multiply(b_.getInt32(columns_ - spare_columns), spare_columns);
  }

  const Program& program_;
  llvm::IRBuilder<>& b_;
  const ir::Value* left_;
  const ir::Value* right_;
  const ir::Shape& shape_;
  int last_;
  std::int64_t rows_;
  std::int64_t columns_;
  std::int64_t depth_;
  Block block_;
  std::int64_t panel_width_;
  Buffer result_;
  Buffer addend_;
  Buffer panels_;
  Buffer band_;
};

}  // namespace

void emit_dot(Program& program, const ir::Op& op) { Dot(program, op).emit(); }

}  // namespace tilec::codegen::cpu
