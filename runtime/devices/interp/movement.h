#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/devices/interp/frame.h"

namespace tilec::devices::interp {

/// Runs an operation that only picks elements: pack, broadcast, reshape, transpose, remap, gather, shuffle, ballot.
void run_movement(const Step& step, const Frame& frame);

/// How many elements lie between neighbours along each axis.
std::vector<std::int64_t> strides_of(const ir::Shape& shape);

/// Fills `to` with `from`, a tile of `shape`, transposed so that axis k is its axis order[k].
void transpose(std::span<const Word> from, const ir::Shape& shape, std::span<const std::int64_t> order,
               std::span<Word> to);

/// The position on each axis of the element with this number.
std::vector<std::int64_t> coordinates_of(std::size_t element, const ir::Shape& shape);

}  // namespace tilec::devices::interp
