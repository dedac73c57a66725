
#include <map>
#include <utility>

#include "codegen/control_flow.h"
#include "codegen/gpu/emit_operation.h"
#include "codegen/gpu/exchange_plan.h"
#include "codegen/gpu/shared_layouts.h"
#include "codegen/gpu/shared_view.h"

namespace tilec::codegen::gpu {
namespace {

using ir::ShuffleMode;

void swap_registers(Thread& thread, Registers& values, const Layout& layout,
                    std::span<const WarpExchange::Swap> swaps) {
  for (const WarpExchange::Swap& swap : swaps) {
    llvm::Value* swaps_here = emit_has_any(thread.builder, thread.id(), swap.lane);
    const Registers before = values;
    const Bits distance = extract_bits(swap.bit, register_bits(layout));
    for (Bits r = 0; r < values.size(); ++r)
      values[r] = thread.builder.CreateSelect(swaps_here, before[r ^ distance], before[r]);
  }
}

/// For each register, the first that holds the same value. Grouping by this keeps the emitted code in a fixed order.
std::vector<int> first_alike(const Registers& values) {
  std::map<llvm::Value*, int> first;
  std::vector<int> numbers;
  for (llvm::Value* value : values) numbers.push_back(first.try_emplace(value, numbers.size()).first->second);
  return numbers;
}

/// The bits of each register's source that the index operand gives, or nulls.
Registers indexed_bits(const Site& site, const SourceMap& map) {
  llvm::IRBuilder<>& builder = site.thread.builder;
  Registers bits(site.thread.layout(site.op.result()).register_count());
  std::map<llvm::Value*, llvm::Value*> done;
  for (std::size_t r = 0; map.index_mask != 0 && r < bits.size(); ++r) {
    llvm::Value* index = site.operands[1][r];
    if (done[index] == nullptr)
      done[index] = builder.CreateAnd(builder.CreateShl(index, map.index_shift), map.index_mask);
    bits[r] = done[index];
  }
  return bits;
}

/// Which lane each lane reads, and the simplest shuffle that says so.
class LaneRoute {
 public:
  LaneRoute(Thread& thread, const Layout& from, const WarpExchange& plan, Bits all) : thread_(thread) {
    Bases crossing = from.lanes;
    for (Bits& basis : crossing) basis &= plan.crossing;
    lane_of_ = inverse_names(crossing, all);
    threads_ = compose(plan.threads, lane_of_);
    for (std::size_t lane = 0; lane < crossing.size(); ++lane) {
      if (crossing[lane] == 0) threads_[lane] |= Bits{1} << lane;
    }
  }

  Bits lane_of(Bits element) const { return ir::apply_bases(lane_of_, element); }

  Registers fetch(const Registers& values, Bits flip, llvm::Value* indexed) const {
    llvm::IRBuilder<>& builder = thread_.builder;
    for (int width = 1; indexed == nullptr && width <= thread_.warp_size(); width *= 2) {
      if (!keeps_segments(width)) continue;
      if (width == 1) return flip == 0 ? values : thread_.shuffle(ShuffleMode::Xor, values, flip, thread_.warp_size());
      if (std::cmp_less(flip, width)) return thread_.shuffle(ShuffleMode::Index, values, flip, width);
    }
    llvm::Value* lane = builder.CreateXor(thread_.map(threads_), flip);
    if (indexed != nullptr) lane = builder.CreateXor(lane, emit_linear_map(builder, lane_of_, indexed));
    return thread_.shuffle(ShuffleMode::Index, values, lane, thread_.warp_size());
  }

 private:
  /// Whether each lane maps to the first of its segment.
  bool keeps_segments(int width) const {
    for (std::size_t bit = 0; bit < threads_.size(); ++bit) {
      if (threads_[bit] != (Bits{1} << bit & (thread_.warp_size() - width))) return false;
    }
    return true;
  }

  Thread& thread_;
  Bases lane_of_;
  Bases threads_;
};

llvm::Value* in_part(llvm::IRBuilder<>& builder, llvm::Value* element, Bits mask, Bits part) {
  if (mask == 0) return builder.getTrue();
  return builder.CreateICmpEQ(builder.CreateAnd(element, mask), builder.getInt32(part & mask));
}

}  // namespace

Registers emit_exchange(const Site& site) {
  Thread& thread = site.thread;
  const Layout from = thread.layout(site.op.operands[0]);
  const Layout to = thread.layout(site.op.result());
  const SourceMap map = SourceMap::of(site.op);
  const WarpExchange plan = plan_warp_exchange(from, to, map).value();
  const LaneRoute route(thread, from, plan, all_bits(site.op.operands[0]->type.shape));
  const Registers indexed = indexed_bits(site, map);
  Registers source = site.operands[0];
  swap_registers(thread, source, from, plan.before);

  const std::vector<int> alike = first_alike(indexed);
  // Registers that read the same lane travel together.
  const auto element_of = [&](Bits r) { return ir::apply_bases(plan.registers, r) ^ plan.start; };
  const auto route_of = [&](Bits r) {
    const bool is_indexed = (map.index_mask & plan.crossing) != 0;
    return std::pair(route.lane_of(element_of(r)), is_indexed ? alike[r] : -1);
  };
  const auto candidate = [&](Bits r, Bits bits) { return extract_bits(element_of(r) ^ bits, register_bits(from)); };
  std::map<std::pair<Bits, int>, std::map<Bits, llvm::Value*>> fetched;
  for (Bits r = 0; r < indexed.size(); ++r) {
    auto& group = fetched[route_of(r)];
    for (const Bits bits : subsets_of(plan.candidates)) group[candidate(r, bits)] = source[candidate(r, bits)];
  }
  for (auto& [key, group] : fetched) {
    Registers values;
    for (const auto& [number, value] : group) values.push_back(value);
    values = route.fetch(values, key.first, key.second < 0 ? nullptr : indexed[key.second]);
    auto next = values.begin();
    for (auto& [number, value] : group) value = *next++;
  }

  Registers results;
  for (Bits r = 0; r < indexed.size(); ++r) {
    llvm::Value* selector = thread.map(plan.threads);
    if (indexed[r] != nullptr) selector = thread.builder.CreateXor(selector, indexed[r]);
    const auto& group = fetched[route_of(r)];
    results.push_back(emit_choice(thread.builder, selector, plan.candidates,
                                  [&](Bits bits) { return group.at(candidate(r, bits)); }));
  }
  swap_registers(thread, results, to, plan.after);
  return results;
}

Registers emit_stage(const Site& site) {
  Thread& thread = site.thread;
  const ir::Type& type = site.op.result()->type;
  const Layout layout = thread.layout(site.op.operands[0]);
  const Bases positions = positions_in(*type.layout, all_bits(type.shape));
  const Bits part_mask = site.op.attribute_as<Bits>("part_mask");
  const Bits part = site.op.attribute_as<Bits>("part");
  const Bits registers = register_bits(layout);

  std::vector<Bits> places;
  Registers values;
  for (const Bits element : subsets_of(registers)) {
    if (((element ^ part) & part_mask & registers) != 0) continue;
    places.push_back(ir::apply_bases(positions, element));
    values.push_back(site.operands[0][extract_bits(element, registers)]);
  }
  llvm::Value* writes =
      thread.builder.CreateAnd(in_part(thread.builder, thread.first_element(layout), part_mask & ~registers, part),
                               thread.is_first_among(replica_bits(layout)));
  const SharedView view = SharedView{site.buffer, type.element}.moved(thread, compose(thread_bases(layout), positions));
  emit_when(thread.builder, writes, [&] { write_shared(thread, view, places, values); });
  return {site.buffer};
}

Registers emit_slot(const Site& site) {
  llvm::IRBuilder<>& builder = site.thread.builder;
  llvm::Value* offset =
      builder.CreateNUWMul(site.operands[1][0], builder.getInt32(shared_bytes(site.op.result()->type)));
  return {builder.CreateInBoundsPtrAdd(site.operands[0][0], offset)};
}

Registers emit_fetch(const Site& site) {
  Thread& thread = site.thread;
  llvm::IRBuilder<>& builder = thread.builder;
  const ir::Type& staged = site.op.operands[0]->type;
  const Layout to = thread.layout(site.op.result());
  const SourceMap map = SourceMap::of(site.op);
  const Bases positions = positions_in(*staged.layout, all_bits(staged.shape));
  const Bases threads = compose(thread_bases(to), map.bases);
  const Bits part_mask = site.op.attribute_as<Bits>("part_mask");
  const Bits part = site.op.attribute_as<Bits>("part");
  const Bits varying_part = part_mask & (union_of(threads) | map.index_mask);
  const Registers indexed = indexed_bits(site, map);
  const std::vector<Bits> elements = compose(subsets_of(register_bits(to)), map.bases);

  // The registers that may be in this part, by the first register that has the same index.
  const std::vector<int> alike = first_alike(indexed);
  std::map<int, std::vector<Bits>> groups;
  for (Bits r = 0; r < elements.size(); ++r) {
    if (((elements[r] ^ map.start ^ part) & part_mask & ~varying_part) != 0) continue;
    groups[alike[r]].push_back(r);
  }

  Registers results =
      part != 0 ? site.operands.back() : Registers(elements.size(), thread.arithmetic.constant(staged.element, 0));
  for (const auto& [first, group] : groups) {
    SharedView view = SharedView{site.operands[0][0], staged.element}.moved(thread, compose(threads, positions));
    llvm::Value* varying = thread.map(threads);
    if (llvm::Value* index = indexed[first]) {
      view = view.moved(builder, emit_linear_map(builder, positions, index),
                        union_of(compose(split_bits(map.index_mask), positions)));
      varying = builder.CreateXor(varying, index);
    }
    std::vector<Bits> places;
    for (const Bits r : group) places.push_back(ir::apply_bases(positions, elements[r] ^ map.start));
    const Registers values = read_shared(thread, view, places);
    for (std::size_t k = 0; k < group.size(); ++k) {
      llvm::Value* is_here = in_part(builder, varying, varying_part, part ^ elements[group[k]] ^ map.start);
      results[group[k]] = varying_part == 0 ? values[k] : builder.CreateSelect(is_here, values[k], results[group[k]]);
    }
  }
  return results;
}

Tiles emit_shuffle(const Site& site) {
  const Registers& amounts = site.operands.back();
  const std::vector<int> alike = first_alike(amounts);
  std::map<int, std::vector<std::size_t>> groups;
  for (std::size_t r = 0; r < amounts.size(); ++r) groups[alike[r]].push_back(r);

  Tiles results(site.operands.begin(), site.operands.end() - 1);
  for (const auto& [first, group] : groups) {
    Registers values;
    for (const std::size_t r : group) {
      for (const Registers& tile : results) values.push_back(tile[r]);
    }
    values = site.thread.shuffle(site.op.attribute_as<ShuffleMode>("mode"), values, amounts[first],
                                 site.op.attribute_as<int>("width"));
    auto next = values.begin();
    for (const std::size_t r : group) {
      for (Registers& tile : results) tile[r] = *next++;
    }
  }
  return results;
}

Registers emit_ballot(const Site& site) {
  Thread& thread = site.thread;
  llvm::IRBuilder<>& builder = thread.builder;
  const int width = site.op.attribute_as<int>("width");
  Registers results;
  for (llvm::Value* predicate : site.operands[0]) {
    llvm::Value* bits = thread.vendor.ballot(builder, predicate);
    if (width < thread.warp_size()) {
      llvm::Value* first =
          builder.CreateZExt(builder.CreateAnd(thread.id(), thread.warp_size() - width), bits->getType());
      bits = builder.CreateAnd(builder.CreateLShr(bits, first), (std::uint64_t{1} << width) - 1);
    }
    results.push_back(builder.CreateZExt(bits, builder.getInt64Ty()));
  }
  return results;
}

}  // namespace tilec::codegen::gpu
