#pragma once
#include <optional>
#include <string>

#include "ir/type.h"

namespace tilec::typed {

using ir::Shape;

/// The shape that both stretch to, lined up at their last axis.
std::optional<Shape> broadcast_together(const Shape& a, const Shape& b);

/// Whether `from` stretches to `to`, once any leading extents of 1 that `to` lacks are dropped.
bool broadcasts_to(const Shape& from, const Shape& to);

/// For messages: `[64, 32]`, or `a scalar`.
std::string describe(const Shape& shape);

}  // namespace tilec::typed
