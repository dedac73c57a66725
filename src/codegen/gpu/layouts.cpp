#include "codegen/gpu/layouts.h"

#include <algorithm>

namespace tilec::codegen::gpu {

Bases thread_bases(const Layout& layout) {
  Bases bases = layout.lanes;
  bases.insert(bases.end(), layout.warps.begin(), layout.warps.end());
  return bases;
}

Bits replica_bits(const Layout& layout) {
  const Bases bases = thread_bases(layout);
  Bits bits = 0;
  for (std::size_t k = 0; k < bases.size(); ++k) {
    if (bases[k] == 0) bits |= Bits{1} << k;
  }
  return bits;
}

Layout layout_of(const ir::Type& type, Block block) {
  return type.layout ? *type.layout : Layout{.lanes = Bases(block.lane_bits), .warps = Bases(block.warp_bits)};
}

Layout blocked(const ir::Shape& shape, int axis, std::int64_t vector, Block block) {
  Bases order = split_bits(axis_bits(shape, axis));
  for (const Bits bit : split_bits(all_bits(shape) & ~axis_bits(shape, axis))) order.push_back(bit);
  const int spare = std::max(0, static_cast<int>(order.size()) - block.lane_bits - block.warp_bits);
  const int run = std::min(spare, log2_of(vector));

  std::size_t next = 0;
  const auto take = [&](int count, Bases& bases) {
    for (int k = 0; k < count; ++k) bases.push_back(next < order.size() ? order[next++] : 0);
  };
  Layout layout;
  take(run, layout.registers);
  take(block.lane_bits, layout.lanes);
  take(spare - run, layout.registers);
  take(block.warp_bits, layout.warps);
  std::ranges::sort(layout.registers);
  return layout;
}

Layout renamed(const Layout& layout, std::span<const Bits> names) {
  return {.registers = split_bits(ir::apply_bases(names, register_bits(layout))),
          .lanes = compose(layout.lanes, names),
          .warps = compose(layout.warps, names)};
}

Bases without_bits(Bits all, Bits gone) {
  Bases names;
  for (const Bits bit : split_bits(all)) names.push_back(extract_bits(bit, all & ~gone));
  return names;
}

Bases transposed_bits(const ir::Shape& source, std::span<const std::int64_t> order) {
  Bases names;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    for (const Bits bit : split_bits(axis_bits(source, static_cast<int>(*axis)))) names.push_back(bit);
  }
  return names;
}

Bases inverse_names(std::span<const Bits> names, Bits all) {
  Bases inverse(std::popcount(all));
  for (std::size_t bit = 0; bit < names.size(); ++bit) {
    if (names[bit] != 0) inverse[log2_of(names[bit])] = Bits{1} << bit;
  }
  return inverse;
}

Bits stretched_bits(const ir::Op& broadcast) {
  const ir::Shape& from = broadcast.operands[0]->type.shape;
  const ir::Type& to = broadcast.result()->type;
  Bits bits = 0;
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (from.empty() || from[axis] == 1) bits |= axis_bits(to.shape, axis);
  }
  return bits;
}

Bits combined_bits(const ir::Op& op) {
  const ir::Shape& shape = op.operands[0]->type.shape;
  if (op.opcode == ir::Opcode::Scan) return axis_bits(shape, op.attribute_as<int>("axis"));
  Bits bits = 0;
  for (const std::int64_t axis : op.attribute_list()) bits |= axis_bits(shape, static_cast<int>(axis));
  return bits;
}

}  // namespace tilec::codegen::gpu
