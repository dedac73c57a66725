#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/type.h"

namespace tilec::transform {

/// An i32 tile that is known at compile time: each element is `constant` plus, for each axis, its position times
/// that axis's step. An axis of extent 1 has step 0.
struct Affine {
  std::int64_t constant = 0;
  std::vector<std::int64_t> steps;

  /// The least and the greatest element.
  std::int64_t least(const ir::Shape& shape) const;
  std::int64_t most(const ir::Shape& shape) const;

  /// What separates neighbours when the elements are read row by row, if that is the same throughout.
  std::optional<std::int64_t> flat_step(const ir::Shape& shape) const;

  /// Itself with the steps of unit axes cleared, if no element wraps.
  std::optional<Affine> checked(const ir::Shape& shape) &&;
};

/// a + b * factor.
Affine add_scaled(Affine a, const Affine& b, std::int64_t factor);

}  // namespace tilec::transform
