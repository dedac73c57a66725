#pragma once
#include <cstdint>
#include <optional>

#include "ir/operation.h"

namespace tilec::analysis {

/// The operation that the region of a `reduce` or `scan` of one tile applies to its two arguments, if it does nothing
/// else and that is one of add, mul, and, or, xor, smin, smax, umin, umax, fadd, fmul, fmin and fmax. All of them
/// commute.
std::optional<ir::Opcode> known_combiner(const ir::Region& region);

/// The bits, zero-extended, of the element that leaves every other unchanged under such an operation: -0.0 for fadd,
/// a NaN for fmin and fmax.
std::uint64_t neutral_bits(ir::Opcode combiner, ir::Element element);

}  // namespace tilec::analysis
