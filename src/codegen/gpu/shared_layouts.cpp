#include "codegen/gpu/shared_layouts.h"

#include <algorithm>

#include "codegen/gpu/chip.h"

namespace tilec::codegen::gpu {
namespace {

constexpr int kBankBytes = 4;

/// The lanes that one access serves at once.
Bits phase_bits(const Layout& layout, int access_bytes) {
  const auto count = static_cast<std::size_t>(log2_of(kLineBytes / std::max(access_bytes, kBankBytes)));
  return union_of(std::span(layout.lanes).first(std::min(count, layout.lanes.size())));
}

int run_length(Bits axis, Bits registers) { return std::countr_one(extract_bits(registers, axis)); }

}  // namespace

Layout swizzled_between(const Layout& writer, const Layout& reader, Bits stored, int element_bytes) {
  const Bits common = register_bits(writer) & register_bits(reader) & stored;
  const Bits vector = lowest_bits(common, log2_of(kVectorBytes / element_bytes));
  const int access_bytes = element_bytes << std::popcount(vector);
  const Bits rest = stored & ~vector;
  const Bits written = phase_bits(writer, access_bytes) & rest;
  const Bits read = phase_bits(reader, access_bytes) & rest;

  // Elements that differ by these stay in one bank. None may be the difference between two lanes of a phase.
  Bases harmless = split_bits(rest & ~written & ~read);
  const Bases only_written = split_bits(written & ~read);
  const Bases only_read = split_bits(read & ~written);
  for (std::size_t k = 0; k < std::min(only_written.size(), only_read.size()); ++k) {
    harmless.push_back(only_written[k] | only_read[k]);
  }

  // Positions count within a vector, then within a bank's word, then across banks, then down each bank.
  Layout shared{.offsets = split_bits(vector)};
  const auto in_word = std::min<std::size_t>(harmless.size(), log2_of(std::max(1, kBankBytes / access_bytes)));
  shared.offsets.insert(shared.offsets.end(), harmless.begin(), harmless.begin() + static_cast<int>(in_word));
  Subspace taken(harmless);
  for (const Bits bit : split_bits(rest)) {
    if (taken.add(bit)) shared.offsets.push_back(bit);
  }
  shared.offsets.insert(shared.offsets.end(), harmless.begin() + static_cast<int>(in_word), harmless.end());
  return shared;
}

Layout swizzled_operand(const ir::Shape& shape, const Layout& writer, int element_bytes) {
  const int rank = static_cast<int>(shape.size());
  const int piece = log2_of(kVectorBytes / element_bytes);
  const int line = log2_of(kLineBytes / element_bytes);
  Bits along = axis_bits(shape, rank - 1);
  Bits across = axis_bits(shape, rank - 2);
  const auto preference = [&](Bits axis) {
    return std::pair(std::min(piece, run_length(axis, register_bits(writer))), (writer.lanes[0] & axis) != 0);
  };
  if (preference(across) > preference(along)) std::swap(along, across);

  // A row longer than a line of banks is cut, and the rest of it comes after all the rows.
  along = lowest_bits(along, line);
  Layout shared{.offsets = split_bits(along)};
  for (const Bits bit : split_bits(across)) shared.offsets.push_back(bit);
  for (const Bits bit : split_bits(all_bits(shape) & ~along & ~across)) shared.offsets.push_back(bit);

  // Short rows share a line of banks and need no help. Each of the other first rows moves by one more piece.
  const int row = std::popcount(along);
  const int rows_end = row + std::min(line - piece, std::popcount(across));
  for (int bit = std::max(row, line), moved = piece; bit < rows_end && moved < row; ++bit, ++moved) {
    shared.offsets[bit] ^= shared.offsets[moved];
  }
  return shared;
}

Bases positions_in(const Layout& shared, Bits all) {
  const Subspace stored(shared.offsets);
  Bases positions;
  for (const Bits bit : split_bits(all)) positions.push_back(stored.coordinates(bit).value_or(0));
  return positions;
}

}  // namespace tilec::codegen::gpu
