#pragma once
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/layout.h"
#include "ir/type.h"

// Arithmetic on the numbers of a tile's elements, counted row by row. Every extent is a power of two, so an axis
// is a run of bits of that number.
namespace tilec::codegen::gpu {

using ir::Bases;
using Bits = std::uint32_t;

inline int log2_of(std::int64_t power_of_two) { return std::countr_zero(static_cast<std::uint64_t>(power_of_two)); }
inline Bits lowest_bit(Bits bits) { return bits & (~bits + 1); }
/// The lowest `count` set bits, or all if there are fewer.
Bits lowest_bits(Bits bits, int count);

inline Bits all_bits(const ir::Shape& shape) { return static_cast<Bits>(ir::element_count(shape) - 1); }
int axis_shift(const ir::Shape& shape, int axis);
Bits axis_bits(const ir::Shape& shape, int axis);

/// Each set bit on its own, lowest first.
Bases split_bits(Bits bits);
Bits union_of(std::span<const Bits> bases);
/// Every number made only of `bits`, in ascending order.
std::vector<Bits> subsets_of(Bits bits);
/// The bits of `value` that `mask` picks, packed together.
Bits extract_bits(Bits value, Bits mask);

/// `start ^ apply_bases(bases, k)` for each k in turn.
std::vector<Bits> span_of(std::span<const Bits> bases, Bits start = 0);

/// The map that applies `first`, then `second`.
Bases compose(std::span<const Bits> first, std::span<const Bits> second);

/// A subspace over GF(2), grown one vector at a time.
class Subspace {
 public:
  Subspace() = default;
  explicit Subspace(std::span<const Bits> vectors);

  /// False, and no change, if `vector` is in it already.
  bool add(Bits vector);
  /// Which of the vectors added, in order, sum to `vector`.
  std::optional<Bits> coordinates(Bits vector) const;

 private:
  struct Row {
    Bits vector;
    Bits coordinates;
  };
  Row reduce(Bits vector) const;

  std::vector<Row> rows_;
};

}  // namespace tilec::codegen::gpu
