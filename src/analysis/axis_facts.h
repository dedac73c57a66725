#pragma once
#include <cstdint>
#include <unordered_map>

#include "analysis/integer_facts.h"
#include "ir/function.h"

namespace tilec::analysis {

/// Contiguity, constancy and divisibility of each value in a kernel's body, along each axis.
///
/// A "group" of n is n neighbours along the axis, the first at a multiple of n. Each query about groups returns a
/// power of two that divides the extent, 1 if nothing is known, and holds for every smaller power of two as well.
/// Nothing is known of a value made after the analysis, so it must not be asked about once values have been freed.
class AxisFacts {
 public:
  explicit AxisFacts(const ir::Function& function);

  /// The size of the groups whose elements are equal. For a value of any type.
  std::int64_t constancy(const ir::Value* value, int axis) const;

  /// The size of the groups whose addresses ascend by `element_bytes`, provided that an access to all of the group
  /// is active: this relies on the licence of `offset`.
  std::int64_t contiguous_run(const ir::Value* pointer, int axis, int element_bytes) const;

  /// The same for groups that also start at a multiple of their size in bytes. With the constancy of the mask, this
  /// bounds how many elements one instruction may move.
  std::int64_t aligned_run(const ir::Value* pointer, int axis, int element_bytes) const;

  /// A power of two, at most 2^30, that divides every element of an integer or a pointer.
  std::int64_t divisibility(const ir::Value* value) const;

  Facts facts(const ir::Value* value) const;

 private:
  std::unordered_map<const ir::Value*, Facts> facts_;
};

}  // namespace tilec::analysis
