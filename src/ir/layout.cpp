#include "ir/layout.h"

#include <fmt/format.h>

namespace tilec::ir {

std::uint32_t apply_bases(std::span<const std::uint32_t> bases, std::uint32_t input) {
  std::uint32_t output = 0;
  for (std::size_t bit = 0; bit < bases.size(); ++bit) {
    if ((input >> bit & 1) != 0) output ^= bases[bit];
  }
  return output;
}

std::string to_string(const Layout& layout) {
  if (layout.is_shared()) return fmt::format("<offsets=[{}]>", fmt::join(layout.offsets, ", "));
  return fmt::format("<registers=[{}], lanes=[{}], warps=[{}]>", fmt::join(layout.registers, ", "),
                     fmt::join(layout.lanes, ", "), fmt::join(layout.warps, ", "));
}

}  // namespace tilec::ir
