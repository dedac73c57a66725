#include "codegen/cpu/collectives.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/combiner.h"
#include "codegen/cpu/chunk.h"
#include "codegen/cpu/regions.h"

namespace tilec::codegen::cpu {
namespace {

using llvm::Value;

/// A long row is reduced into this many vector registers at once, so that one step need not wait for the last.
constexpr int kAccumulators = 2;

/// A reduce or scan. It works on tuples: one scalar or vector for each of its tiles.
class Collective {
 public:
  Collective(const Program& program, const ir::Op& op)
      : program_(program), b_(program.builder), op_(op), shape_(op.operands[0]->type.shape), axis_(row_axis(shape_)) {}

  void reduce() {
    const auto axes = op_.attribute_list();
    ir::Shape kept = shape_;
    for (const std::int64_t axis : axes) kept[axis] = 1;
    std::vector<std::int64_t> strides = strides_of(kept);
    for (const std::int64_t axis : axes) strides[axis] = 0;
    const bool is_along_rows = strides[axis_] == 0;

    for_each_row(program_, shape_, is_along_rows ? lanes_along_rows() : most_lanes(program_, region()), [&](Row& row) {
      const std::vector<Strand*> operands = row.strands(op_.operands);
      Value* start = row.first_index(strides);
      Value* is_first = b_.getTrue();
      for (const std::int64_t axis : axes) is_first = b_.CreateAnd(is_first, b_.CreateIsNull(row.position(axis)));
      if (is_along_rows) {
        const LlvmValues total = reduce_row(row, operands);
        write(start, combine_with_stored(is_first, start, total, 1), nullptr);
        return;
      }
      row.run([&](Chunk& chunk) {
        Value* at = chunk_index(chunk, start);
        write(at, combine_with_stored(is_first, at, chunk.get(operands), row.lanes()), chunk.inside());
      });
    });
  }

  void scan() {
    const int axis = op_.attribute_as<int>("axis");
    const std::vector<std::int64_t> strides = strides_of(shape_);
    for_each_row(program_, shape_, most_lanes(program_, region()), [&](Row& row) {
      const std::vector<Strand*> operands = row.strands(op_.operands);
      Value* start = row.first_index(strides);
      if (axis == axis_) return scan_row(row, operands, start);
      Value* is_first = b_.CreateIsNull(row.position(axis));
      row.run([&](Chunk& chunk) {
        Value* at = chunk_index(chunk, start);
        Value* before = b_.CreateSub(at, b_.getInt64(strides[axis]));
        write(at, combine_with_stored(is_first, before, chunk.get(operands), row.lanes()), chunk.inside());
      });
    });
  }

 private:
  const ir::Region& region() const { return op_.regions[0]; }

  /// No more than the row has, so that the first chunk gives every lane a value.
  int lanes_along_rows() const {
    const std::int64_t extent = shape_[axis_];
    int lanes = most_lanes(program_, region());
    if (analysis::known_combiner(region()) && extent >= 4 * kAccumulators * lanes) lanes *= kAccumulators;
    return static_cast<int>(std::min<std::uint64_t>(lanes, std::bit_floor<std::uint64_t>(extent)));
  }

  LlvmValues reduce_row(Row& row, const std::vector<Strand*>& operands) {
    int lanes = row.lanes();
    const auto combiner = analysis::known_combiner(region());
    LlvmValues totals = zeros(lanes);
    if (combiner)
      totals[0] = llvm_constant(totals[0]->getType(), analysis::neutral_bits(*combiner, operands[0]->element));
    totals = row.run(totals, [&](Chunk& chunk, const LlvmValues& so_far) {
      const LlvmValues next = chunk.get(operands);
      Value* is_first =
          combiner && !llvm::isa<llvm::Constant>(chunk.first()) ? b_.getFalse() : b_.CreateIsNull(chunk.first());
      return select(chunk.inside(), combine_unless(is_first, [&] { return so_far; }, next, lanes), so_far);
    });
    while ((lanes /= 2) > 0) totals = combine(part(totals, 0, lanes), part(totals, lanes, lanes), lanes);
    return totals;
  }

  void scan_row(Row& row, const std::vector<Strand*>& operands, Value* start) {
    const int lanes = row.lanes();
    row.run(zeros(lanes), [&](Chunk& chunk, const LlvmValues& so_far) {
      const LlvmValues within = scan_lanes(chunk.get(operands), lanes);
      const LlvmValues sums = combine_unless(b_.CreateIsNull(chunk.first()), [&] { return so_far; }, within, lanes);
      write(chunk_index(chunk, start), sums, chunk.inside());
      return lanes == 1 ? sums : shuffle(sums, std::vector(lanes, lanes - 1));
    });
  }

  /// Hillis and Steele's scan. A lane depends on none after it, so those past the row's end do no harm.
  LlvmValues scan_lanes(LlvmValues values, int lanes) {
    for (int distance = 1; distance < lanes; distance *= 2) {
      std::vector<int> sources;
      std::vector<llvm::Constant*> has_source;
      for (int lane = 0; lane < lanes; ++lane) {
        sources.push_back(std::max(lane - distance, 0));
        has_source.push_back(b_.getInt1(lane >= distance));
      }
      values = select(llvm::ConstantVector::get(has_source), combine(shuffle(values, sources), values, lanes), values);
    }
    return values;
  }

  LlvmValues combine(LlvmValues left, const LlvmValues& right, int lanes) {
    left.insert(left.end(), right.begin(), right.end());
    return run_region(program_, region(), left, lanes);
  }

  /// A user's operator has no neutral element, and might not end if it were given a made-up one.
  LlvmValues combine_unless(Value* is_first, llvm::function_ref<LlvmValues()> left, const LlvmValues& right,
                            int lanes) {
    const auto combined = [&] { return combine(left(), right, lanes); };
    if (llvm::isa<llvm::Constant>(is_first)) return is_always(is_first) ? right : combined();
    return emit_if(b_, is_first, [&] { return right; }, combined);
  }

  LlvmValues combine_with_stored(Value* is_first, Value* index, const LlvmValues& right, int lanes) {
    const auto stored = [&] {
      LlvmValues values;
      for (const auto& result : op_.results) {
        values.push_back(program_.read(address(*result, index), result->type.element, lanes));
      }
      return values;
    };
    return combine_unless(is_first, stored, right, lanes);
  }

  void write(Value* index, const LlvmValues& values, Value* mask) {
    for (const auto& result : op_.results) program_.write(address(*result, index), values[result->index], mask);
  }

  Value* address(const ir::Value& result, Value* index) const {
    return program_.address(program_.buffers.at(&result), result.type.element, index);
  }

  Value* chunk_index(const Chunk& chunk, Value* row_start) {
    return b_.CreateAdd(b_.CreateSExt(row_start, b_.getInt64Ty()), chunk.first());
  }

  LlvmValues zeros(int lanes) const {
    LlvmValues values;
    for (const auto& result : op_.results)
      values.push_back(llvm_constant(program_.type(result->type.element, lanes), 0));
    return values;
  }

  LlvmValues select(Value* mask, LlvmValues chosen, const LlvmValues& others) {
    if (is_always(mask)) return chosen;
    for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = b_.CreateSelect(mask, chosen[k], others[k]);
    return chosen;
  }

  LlvmValues shuffle(LlvmValues values, llvm::ArrayRef<int> sources) {
    for (Value*& value : values) {
      value = sources.size() == 1 ? b_.CreateExtractElement(value, sources[0]) : b_.CreateShuffleVector(value, sources);
    }
    return values;
  }

  LlvmValues part(const LlvmValues& values, int first, int count) {
    return shuffle(values, llvm::createSequentialMask(first, count, 0));
  }

  const Program& program_;
  llvm::IRBuilder<>& b_;
  const ir::Op& op_;
  const ir::Shape& shape_;
  /// Along which rows run.
  int axis_;
};

}  // namespace

void emit_reduce(const Program& program, const ir::Op& op) { Collective(program, op).reduce(); }

void emit_scan(const Program& program, const ir::Op& op) { Collective(program, op).scan(); }

}  // namespace tilec::codegen::cpu
