#pragma once
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tilec/kernel.h"

namespace tilec::tuning {

/// Tells whether two runs of a kernel left the same in a buffer, but for the rounding that another order of sums gives.
class Comparison {
 public:
  /// With no `tolerance`, it goes by each element's type and by the narrowest type that the kernel is given.
  Comparison(const Signature& signature, std::optional<double> tolerance);

  /// For a kernel that rounds to less than a `float` on the way, whatever its buffers hold.
  void expect_coarse_rounding() { rounds_coarsely_ = true; }

  /// Describes the first element that differs, if one does. The two have one size. A struct's padding does not count.
  std::optional<std::string> difference(std::string_view name, const Pointee& pointee, std::span<const std::byte> found,
                                        std::span<const std::byte> expected) const;

 private:
  double tolerance_for(ScalarType type) const;
  /// How much of the median magnitude an element is taken to have at least.
  double share_of_median(ScalarType type) const;

  std::optional<double> tolerance_;
  double inherited_tolerance_ = 0;
  bool rounds_coarsely_ = false;
};

}  // namespace tilec::tuning
