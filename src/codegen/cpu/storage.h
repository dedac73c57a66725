#pragma once
#include <span>
#include <unordered_map>

#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {

/// Gives stored tiles their buffers. A tile that a loop carries keeps one buffer throughout, and its next value is
/// computed straight into that buffer where the old one is no longer needed. So an accumulator is never copied.
class Storage {
 public:
  explicit Storage(Program& program) : program_(program) {}

  /// For each result that is a tile, or is a scalar of a `reduce`.
  void place_results(const ir::Op& op);

  /// Puts the tiles among a loop region's `arguments` in the buffers of the loop's results, and notes that `yields`
  /// are bound for the same.
  void enter_loop_region(const ir::Op& loop, std::span<ir::Value* const> arguments, std::span<ir::Value* const> yields);

  /// Moves the tiles among `values` to the buffers of `op`'s results, as if all were read before any is written.
  void assign(const ir::Op& op, std::span<ir::Value* const> values, Time now);

 private:
  bool can_overwrite(const ir::Op& op, const ir::Value* old) const;

  Program& program_;
  /// For a tile that a loop's region yields, the argument whose place it takes.
  std::unordered_map<const ir::Value*, const ir::Value*> replaces_;
};

}  // namespace tilec::codegen::cpu
