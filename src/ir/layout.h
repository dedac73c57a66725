#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tilec::ir {

/// A linear map over GF(2), given by the image of each input bit, lowest first.
using Bases = std::vector<std::uint32_t>;

/// The XOR of the bases whose bit is set in `input`.
std::uint32_t apply_bases(std::span<const std::uint32_t> bases, std::uint32_t input);

/// Where a GPU keeps the elements of a tile whose extents are powers of two.
///
/// Number the elements row by row. A layout says which element each place holds, as a linear map from the bits
/// of the place to the bits of that number. Take a 4 by 8 tile on two warps of four lanes:
///
///     registers = {1, 8}     lanes = {2, 4}     warps = {16}
///
/// Register 3 of lane 2 of warp 1 holds element (1 ^ 8) ^ 4 ^ 16 = 29, which is row 3, column 5. Each thread has
/// a 2 by 2 block, a warp's lanes run along the rows, and the second warp takes the lower half.
///
/// A basis of 0 replicates: with `warps = {0}` both warps hold the same elements. In registers, lanes and warps
/// every other basis is a single bit, each bit of the number appears once, and no register basis is 0. So a
/// reshape changes nothing, a transpose renames bits, and a reduction removes them.
///
/// A tile in shared memory has only `offsets`, the map from a position in its buffer, counted in elements. These
/// bases may have several bits: that is a swizzle. See Zhou et al., "Linear Layouts", arXiv 2505.23819.
class Layout {
 public:
  Bases registers;
  Bases lanes;
  Bases warps;
  Bases offsets;

  /// A warp always has lanes.
  bool is_shared() const { return lanes.empty(); }
  int register_count() const { return 1 << registers.size(); }

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// As in IR text: `<registers=[1, 8], lanes=[2, 4], warps=[16]>` or `<offsets=[1, 2, 5]>`.
std::string to_string(const Layout& layout);

}  // namespace tilec::ir
