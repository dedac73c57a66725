#pragma once
#include <cstddef>
#include <unordered_map>
#include <vector>

#include "analysis/strided_access.h"
#include "codegen/cpu/fusion.h"

namespace tilec::codegen::cpu {

/// Finds the parts of a `dot` that make no difference, so that a ragged edge costs its own size and not a whole tile's.
class DotBounds {
 public:
  DotBounds(const ir::Function& function, const FusionPlan& plan);

  /// Elements of the result that fail one of these are never stored, nor is anything that is made from them. Their
  /// scalars are known by the time of the dot.
  std::vector<analysis::AxisBound> of_result(const ir::Op& dot) const;

  /// Elements of an operand that fail one of these are zero.
  static std::vector<analysis::AxisBound> of_operand(const ir::Value* operand);

 private:
  struct Use {
    /// For a yield, the operation that the region belongs to.
    const ir::Op* op;
    /// Among the operands or the yields.
    std::size_t index;
    bool is_yield;
  };

  /// The tiles whose elements this use makes from those at the same positions; none if it does anything else.
  static std::vector<const ir::Value*> heirs(const Use& use);

  const FusionPlan& plan_;
  std::unordered_map<const ir::Value*, std::vector<Use>> uses_;
};

}  // namespace tilec::codegen::cpu
