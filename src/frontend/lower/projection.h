#pragma once
#include <cstdint>

#include "frontend/lower/emitter.h"

namespace tilec::lower {

/// A set of axes. Bit 0 is the last axis, since that is where shapes line up.
using AxisSet = std::uint64_t;

/// Those whose extent is more than 1.
AxisSet wide_axes(const Shape& shape);

/// Takes a mask as factors whose `&&` is the whole, and gives in that form whether it is true anywhere along `axes`,
/// whose extents become 1.
///
/// Reducing across threads is slow, so only the factors that vary along those axes are reduced, each group of them by
/// itself: of `rows < M && columns < N`, a load of one row needs `columns < N`, and whether any row is below M.
Values project(Emitter& emit, const Values& factors, AxisSet axes);

}  // namespace tilec::lower
