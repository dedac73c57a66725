#include "transform/affine.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>

namespace tilec::transform {
namespace {

bool fits(std::int64_t number) {
  return number >= std::numeric_limits<std::int32_t>::min() && number <= std::numeric_limits<std::int32_t>::max();
}

}  // namespace

std::int64_t Affine::least(const ir::Shape& shape) const {
  std::int64_t total = constant;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    total += std::min<std::int64_t>(steps[axis], 0) * (shape[axis] - 1);
  return total;
}

std::int64_t Affine::most(const ir::Shape& shape) const {
  std::int64_t total = constant;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    total += std::max<std::int64_t>(steps[axis], 0) * (shape[axis] - 1);
  return total;
}

std::optional<std::int64_t> Affine::flat_step(const ir::Shape& shape) const {
  std::int64_t step = 0;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    if (shape[axis] == 1) continue;
    if (stride == 1) step = steps[axis];
    if (steps[axis] != step * stride) return std::nullopt;
  }
  return step;
}

std::optional<Affine> Affine::checked(const ir::Shape& shape) && {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) steps[axis] = 0;
  }
  if (!fits(constant) || !std::ranges::all_of(steps, fits) || !fits(least(shape)) || !fits(most(shape)))
    return std::nullopt;
  // The terms that rebuild it leave the constant out, and must not wrap either.
  if (!fits(most(shape) - least(shape))) return std::nullopt;
  return std::move(*this);
}

Affine add_scaled(Affine a, const Affine& b, std::int64_t factor) {
  a.constant += b.constant * factor;
  a.steps.resize(b.steps.size());
  for (std::size_t axis = 0; axis < b.steps.size(); ++axis) a.steps[axis] += b.steps[axis] * factor;
  return a;
}

}  // namespace tilec::transform
