#include "codegen/gpu/bits.h"

#include <functional>
#include <numeric>

namespace tilec::codegen::gpu {

Bits lowest_bits(Bits bits, int count) {
  Bits rest = bits;
  for (int k = 0; k < count; ++k) rest ^= lowest_bit(rest);
  return bits ^ rest;
}

int axis_shift(const ir::Shape& shape, int axis) {
  int shift = 0;
  for (std::size_t later = axis + 1; later < shape.size(); ++later) shift += log2_of(shape[later]);
  return shift;
}

Bits axis_bits(const ir::Shape& shape, int axis) {
  return static_cast<Bits>(shape[axis] - 1) << axis_shift(shape, axis);
}

Bases split_bits(Bits bits) {
  Bases bases;
  for (; bits != 0; bits ^= lowest_bit(bits)) bases.push_back(lowest_bit(bits));
  return bases;
}

Bits union_of(std::span<const Bits> bases) {
  return std::accumulate(bases.begin(), bases.end(), Bits{0}, std::bit_or<>());
}

std::vector<Bits> subsets_of(Bits bits) {
  std::vector<Bits> subsets = {0};
  while (subsets.back() != bits) subsets.push_back((subsets.back() - bits) & bits);
  return subsets;
}

Bits extract_bits(Bits value, Bits mask) {
  Bits packed = 0;
  for (Bits place = 1; mask != 0; mask ^= lowest_bit(mask), place <<= 1) {
    if ((value & lowest_bit(mask)) != 0) packed |= place;
  }
  return packed;
}

std::vector<Bits> span_of(std::span<const Bits> bases, Bits start) {
  std::vector<Bits> all;
  for (Bits k = 0; k < Bits{1} << bases.size(); ++k) all.push_back(start ^ ir::apply_bases(bases, k));
  return all;
}

Bases compose(std::span<const Bits> first, std::span<const Bits> second) {
  Bases bases;
  for (const Bits basis : first) bases.push_back(ir::apply_bases(second, basis));
  return bases;
}

Subspace::Subspace(std::span<const Bits> vectors) {
  for (const Bits vector : vectors) add(vector);
}

// Each row lacks the lowest bits of the rows before it, so one pass in order clears them all.
Subspace::Row Subspace::reduce(Bits vector) const {
  Row rest{vector, 0};
  for (const Row& row : rows_) {
    if ((rest.vector & lowest_bit(row.vector)) != 0)
      rest = {rest.vector ^ row.vector, rest.coordinates ^ row.coordinates};
  }
  return rest;
}

bool Subspace::add(Bits vector) {
  const Row rest = reduce(vector);
  if (rest.vector == 0) return false;
  rows_.push_back({rest.vector, rest.coordinates ^ Bits{1} << rows_.size()});
  return true;
}

std::optional<Bits> Subspace::coordinates(Bits vector) const {
  const Row rest = reduce(vector);
  if (rest.vector != 0) return std::nullopt;
  return rest.coordinates;
}

}  // namespace tilec::codegen::gpu
