#include "codegen/gpu/exchange_plan.h"

#include <algorithm>
#include <memory>

#include "codegen/gpu/shared_layouts.h"

namespace tilec::codegen::gpu {
namespace {

/// Half of the least shared memory that any target has.
constexpr std::int64_t kPartBytes = 32 << 10;
/// Choosing among more candidates than the first is worth it only up to this many in all.
constexpr int kFewCandidates = 4;
constexpr int kMostFetched = 1024;

/// Whether the source element's `bit` is always bit number `own` of the thread that wants it.
bool stays(const WarpExchange& plan, const SourceMap& map, Bits bit, std::size_t own) {
  Bases others = plan.threads;
  others[own] ^= bit;
  return ((union_of(others) | union_of(plan.registers) | plan.start | map.index_mask) & bit) == 0;
}

void add_swaps(WarpExchange& plan, const Layout& from, const Layout& to) {
  Bits paired = 0;
  for (std::size_t asker = 0; asker < to.lanes.size(); ++asker) {
    const Bits wanted = plan.threads[asker];
    if (!std::has_single_bit(wanted) || (wanted & register_bits(from)) == 0) continue;
    const auto partner = std::ranges::find_if(plan.registers, [&](Bits bit) {
      return std::has_single_bit(bit) && (bit & union_of(from.lanes) & ~paired) != 0;
    });
    if (partner == plan.registers.end()) return;
    const Bits holder = *partner;
    paired |= holder;
    plan.before.push_back({wanted, Bits{1} << (std::ranges::find(from.lanes, holder) - from.lanes.begin())});
    plan.after.push_back({to.registers[partner - plan.registers.begin()], Bits{1} << asker});
    plan.threads[asker] ^= holder;
    const auto follow_swap = [&](Bits& element) { element ^= (element & holder) != 0 ? wanted : 0; };
    std::ranges::for_each(plan.threads, follow_swap);
    std::ranges::for_each(plan.registers, follow_swap);
    follow_swap(plan.start);
  }
}

/// The reader of a staged tile, in terms of that tile's elements. Only registers that can be read as a vector count.
Layout as_reader(const Layout& to, const SourceMap& map) {
  Layout reader{.registers = compose(to.registers, map.bases),
                .lanes = compose(to.lanes, map.bases),
                .warps = compose(to.warps, map.bases)};
  const Bits varying = union_of(thread_bases(reader)) | map.index_mask;
  std::erase_if(reader.registers, [&](Bits bit) { return !std::has_single_bit(bit) || (bit & varying) != 0; });
  return reader;
}

/// The bits by which to cut a tile so that a part fits: best those that are registers on both sides, for then each
/// part takes only its own share of the instructions.
Bits choose_part_mask(const ir::Type& type, const Layout& reader) {
  const std::int64_t bytes = type.size() * ir::byte_size(type.element);
  const Bits written = register_bits(*type.layout);
  const auto merit = [&](Bits bit) {
    return std::pair(((bit & written) != 0) + ((bit & register_bits(reader)) != 0), bit);
  };
  Bases bits = split_bits(all_bits(type.shape));
  std::ranges::sort(bits, std::greater<>(), merit);
  bits.resize(log2_of(std::max<std::int64_t>(1, bytes / kPartBytes)));
  return union_of(bits);
}

}  // namespace

SourceMap SourceMap::of(const ir::Op& op) {
  return {.bases = Bases(op.attribute_list().begin(), op.attribute_list().end()),
          .start = op.attribute_as<Bits>("start"),
          .index_shift = op.attribute_as<int>("index_shift"),
          .index_mask = op.attribute_as<Bits>("index_mask")};
}

ir::Builder::Attributes SourceMap::attributes(Bits part_mask, Bits part) const {
  ir::Builder::Attributes attributes = {start, index_shift, index_mask, part_mask, part};
  attributes.insert(attributes.end(), bases.begin(), bases.end());
  return attributes;
}

std::optional<WarpExchange> plan_warp_exchange(const Layout& from, const Layout& to, const SourceMap& map) {
  WarpExchange plan{.threads = compose(thread_bases(to), map.bases),
                    .registers = compose(to.registers, map.bases),
                    .start = map.start};
  for (std::size_t warp = 0; warp < from.warps.size(); ++warp) {
    if (!stays(plan, map, from.warps[warp], from.lanes.size() + warp)) return std::nullopt;
  }
  if (map.index_mask == 0) add_swaps(plan, from, to);
  for (std::size_t lane = 0; lane < from.lanes.size(); ++lane) {
    if (!stays(plan, map, from.lanes[lane], lane)) plan.crossing |= from.lanes[lane];
  }
  plan.candidates = (union_of(plan.threads) | map.index_mask) & register_bits(from);
  const std::int64_t candidates = std::int64_t{1} << std::popcount(plan.candidates);
  if (candidates > kFewCandidates && candidates * to.register_count() > kMostFetched) return std::nullopt;
  return plan;
}

ir::Value* build_exchange(ir::Builder& builder, ir::Value* tile, ir::Value* index, const SourceMap& map,
                          const ir::Type& type) {
  const auto operands_from = [&](ir::Value* source) {
    return index != nullptr ? ir::Values{source, index} : ir::Values{source};
  };
  if (plan_warp_exchange(*tile->type.layout, *type.layout, map)) {
    return builder.value(ir::Opcode::Exchange, operands_from(tile), type, map.attributes());
  }

  const Layout reader = as_reader(*type.layout, map);
  const Bits part_mask = choose_part_mask(tile->type, reader);
  ir::Type staged = tile->type;
  staged.layout = std::make_shared<Layout>(
      swizzled_between(*tile->type.layout, reader, all_bits(staged.shape) & ~part_mask, ir::byte_size(staged.element)));
  ir::Value* result = nullptr;
  for (const Bits part : subsets_of(part_mask)) {
    ir::Value* buffer = builder.value(ir::Opcode::Stage, {tile}, staged, {part_mask, part});
    buffer->name = tile->name;
    ir::Values operands = operands_from(buffer);
    if (result != nullptr) operands.push_back(result);
    result = builder.value(ir::Opcode::Fetch, operands, type, map.attributes(part_mask, part));
  }
  return result;
}

}  // namespace tilec::codegen::gpu
