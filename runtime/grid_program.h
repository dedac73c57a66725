#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/function.h"

namespace tilec::runtime {

/// A kernel's `grid(…)` as a flat list of steps on numbered slots, so that a launch evaluates it without allocating.
/// It is plain data that does not refer to the IR.
class GridProgram {
 public:
  explicit GridProgram(const ir::Region& grid);

  /// False if the source gives no grid.
  bool exists() const { return !results_.empty(); }

  /// `arguments` starts with the bits of each declared parameter, zero-extended. Nothing if it divides by zero.
  std::optional<std::array<std::int64_t, 3>> evaluate(std::span<const std::uint64_t> arguments) const;

 private:
  using Slot = std::uint32_t;
  using Slots = std::unordered_map<const ir::Value*, Slot>;

  /// `If` goes on at step `immediate` when its operand is false, and `Exit` does so always. `Constant` gives
  /// `immediate`.
  struct Step {
    ir::Opcode opcode = ir::Opcode::Constant;
    /// Of the first operand, and of the result.
    int width = 64;
    int result_width = 64;
    Slot result = 0;
    std::array<Slot, 3> operands = {};
    std::uint64_t immediate = 0;
  };

  void append_region(const ir::Region& region, Slots& slots);
  void append_conditional(const ir::Op& op, Slots& slots);

  std::vector<Step> steps_;
  std::vector<Slot> results_;
  /// The first slots hold the arguments.
  Slot argument_count_ = 0;
  Slot slot_count_ = 0;
};

}  // namespace tilec::runtime
