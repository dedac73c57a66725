#include "codegen/cpu/dot.h"

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "codegen/cpu/chunk.h"
#include "codegen/cpu/micro_kernel.h"
#include "codegen/cpu/nests.h"

namespace tilec::codegen::cpu {
namespace {

using llvm::Value;

Value* evaluate(const Program& program, const analysis::Polynomial& polynomial) {
  llvm::IRBuilder<>& b = program.builder;
  // In the order of definition, so that the code is the same on every run.
  const auto order = [&](const ir::Value* scalar) { return std::pair(program.plan.ready_time(scalar), scalar->index); };
  std::map<std::multimap<std::pair<Time, int>, const ir::Value*>, std::uint64_t> terms;
  for (const auto& [factors, coefficient] : polynomial.terms) {
    std::multimap<std::pair<Time, int>, const ir::Value*> ordered;
    for (const ir::Value* factor : factors) ordered.emplace(order(factor), factor);
    terms.emplace(std::move(ordered), coefficient);
  }
  Value* sum = b.getInt64(0);
  for (const auto& [factors, coefficient] : terms) {
    Value* product = b.getInt64(coefficient);
    for (const auto& factor : factors) {
      product = b.CreateMul(product, b.CreateSExt(program.scalars.at(factor.second), b.getInt64Ty()));
    }
    sum = b.CreateAdd(sum, product);
  }
  return sum;
}

/// The i32 count of positions on an axis after which none meets all the bounds.
Value* count_within(const Program& program, const std::vector<analysis::AxisBound>& bounds, int axis,
                    std::int64_t extent) {
  llvm::IRBuilder<>& b = program.builder;
  const LineAlgebra lines(b, extent);
  Value* count = b.getInt64(extent);
  for (const analysis::AxisBound& bound : bounds) {
    if (bound.axis != axis) continue;
    const Line index{evaluate(program, bound.start), b.getInt64(bound.step), b.getTrue()};
    const Line limit = lines.flat(evaluate(program, bound.limit));
    const auto prefix = lines.compare(bound.comparison, index, limit, ir::bit_width(bound.element));
    if (prefix) count = lines.least(count, prefix->any_true);
  }
  return b.CreateTrunc(count, b.getInt32Ty());
}

class Dot {
 public:
  Dot(Program& program, const ir::Op& op)
      : program_(program),
        b_(program.builder),
        op_(op),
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
    find_live_extents();
    for_each_position(program_, shape_, last_ - 1, [&](const LlvmValues& batch) {
      pack_panels(batch);
      program_.repeat(live_rows_, block_.rows, [&](Value* top) { multiply_band(with_row(batch, top)); });
    });
  }

 private:
  void find_live_extents() {
    const std::vector<analysis::AxisBound> stored = program_.dot_bounds.of_result(op_);
    live_rows_ = count_within(program_, stored, last_ - 1, rows_);
    // Whole panels, so that no column is multiplied unpacked: stale bits may be denormals, which are slow.
    Value* width = b_.getInt32(block_.columns);
    Value* columns = b_.CreateAdd(count_within(program_, stored, last_, columns_), b_.getInt32(block_.columns - 1));
    live_columns_ = least(b_.CreateMul(b_.CreateUDiv(columns, width), width), b_.getInt32(columns_));
    Value* in_left = count_within(program_, DotBounds::of_operand(left_), last_, depth_);
    Value* in_right = count_within(program_, DotBounds::of_operand(right_), last_ - 1, depth_);
    // Both must be zero, since 0 times infinity is not. One such product stays, because adding it turns -0 into 0.
    Value* nonzero = b_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, in_left, in_right);
    live_depth_ = least(b_.CreateAdd(nonzero, b_.getInt32(1)), b_.getInt32(depth_));
  }

  Value* least(Value* x, Value* y) const { return b_.CreateSelect(b_.CreateICmpSLT(x, y), x, y); }
  Value* widen(Value* count) const { return b_.CreateZExt(count, b_.getInt64Ty()); }

  LlvmValues with_row(LlvmValues position, Value* row) const {
    position[last_ - 1] = row;
    return position;
  }

  Value* address(Buffer buffer, Value* index) const { return program_.address(buffer, block_.element, index); }
  Value* advance(Value* address, Value* count) const {
    return program_.elementwise.offset(address, count, ir::byte_size(block_.element));
  }

  void pack_panels(const LlvmValues& batch) {
    program_.repeat(live_depth_, 1, [&](Value* k) {
      Row row(program_, right_->type.shape, last_, with_row(batch, k), block_.lanes);
      const Strand* strand = row.strand(right_);
      row.stop_after(widen(live_columns_));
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
      row.stop_after(widen(live_depth_));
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
                      .depth = widen(live_depth_)});
    };
    const int spare_columns = static_cast<int>(columns_ % block_.columns);
    Value* whole = b_.getInt32(columns_ - spare_columns);
    program_.repeat(least(live_columns_, whole), block_.columns,
                    [&](Value* column) { multiply(column, block_.columns); });
    if (spare_columns == 0) return;
    emit_when(b_, b_.CreateICmpSGT(live_columns_, whole), [&] { multiply(whole, spare_columns); });
  }

  const Program& program_;
  llvm::IRBuilder<>& b_;
  const ir::Op& op_;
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
  /// The i32 extents that make a difference.
  Value* live_rows_ = nullptr;
  Value* live_columns_ = nullptr;
  Value* live_depth_ = nullptr;
};

}  // namespace

void emit_dot(Program& program, const ir::Op& op) { Dot(program, op).emit(); }

}  // namespace tilec::codegen::cpu
