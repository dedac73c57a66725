#include <algorithm>
#include <utility>

#include "codegen/gpu/emit_operation.h"
#include "codegen/gpu/partial_results.h"
#include "codegen/gpu/scratch.h"

namespace tilec::codegen::gpu {
namespace {

using ir::ShuffleMode;

/// From the lowest up, the bits of the axis fall into runs that lie in registers or in lanes. Each run is scanned by
/// itself; its totals are scanned over the bits above, and the outcome joins it on the left. From the first warp bit
/// on, one trip through scratch memory does the rest.
///
/// Where an exclusive prefix is empty it holds some other element's value, and is never chosen.
class Scanner {
 public:
  explicit Scanner(const Site& site)
      : site_(site), thread_(site.thread), builder_(site.thread.builder), layout_(thread_.layout(site.op.operands[0])) {
    for (std::size_t k = site.op.results.size(); k < site.operands.size(); ++k) start_.push_back(site.operands[k][0]);
  }

  Elements scan(const Elements& elements, Bits bits, bool inclusive) {
    if (bits == 0) return inclusive ? elements : all_start(elements);
    if (bits == bits_across_warps(bits, layout_)) return scan_warps(elements, bits, inclusive);

    const Bits run = lowest_run(bits);
    const Bits rest = bits & ~run;
    const Run inner = (run & register_bits(layout_)) != 0 ? scan_registers(elements, run, inclusive)
                                                          : scan_lanes(elements, run, inclusive, rest != 0);
    if (rest == 0 && start_.empty()) return inner.prefixes;
    const Elements outer = rest == 0 ? all_start(elements) : scan(inner.totals, rest, false);

    Elements prefixes;
    for (const auto& [element, own] : inner.prefixes) {
      const Registers& before = outer.at(element & ~run);
      llvm::Value* has_before = start_.empty() ? is_past_first(element, rest) : builder_.getTrue();
      llvm::Value* has_own = inclusive ? builder_.getTrue() : is_past_first(element, run);
      const bool has_both = has_before != builder_.getFalse() && has_own != builder_.getFalse();
      const Registers both = has_both ? combine(site_, before, own) : own;
      prefixes[element] = choose(builder_, has_own, choose(builder_, has_before, both, own), before);
    }
    return prefixes;
  }

 private:
  struct Run {
    Elements prefixes;
    /// By the first element of each run.
    Elements totals;
  };

  Elements all_start(Elements elements) const {
    for (auto& [element, values] : elements) values = start_;
    return elements;
  }

  /// Whether the element in this register has any of `bits`.
  llvm::Value* is_past_first(Bits element, Bits bits) {
    if ((element & bits) != 0) return builder_.getTrue();
    if ((union_of(thread_bases(layout_)) & bits) == 0) return builder_.getFalse();
    return emit_has_any(builder_, thread_.first_element(layout_), bits);
  }

  std::ptrdiff_t lane_of(Bits bit) const { return std::ranges::find(layout_.lanes, bit) - layout_.lanes.begin(); }

  Bits lowest_run(Bits bits) const {
    Bits last = lowest_bit(bits);
    const auto follows = [&](Bits next) {
      if ((last & register_bits(layout_)) != 0) return (next & register_bits(layout_)) != 0;
      return (next & union_of(layout_.lanes)) != 0 && lane_of(next) == lane_of(last) + 1;
    };
    while (follows(bits & last << 1)) last <<= 1;
    return bits & (2 * last - 1);
  }

  Run scan_registers(const Elements& elements, Bits run, bool inclusive) {
    Run result;
    for (const auto& [element, values] : elements) {
      const auto [total, is_first] = result.totals.try_emplace(element & ~run, values);
      const Registers before = total->second;
      if (!is_first) total->second = combine(site_, before, values);
      result.prefixes[element] = inclusive ? total->second : before;
    }
    return result;
  }

  Run scan_lanes(Elements elements, Bits run, bool inclusive, bool needs_totals) {
    const Bits stride = Bits{1} << lane_of(lowest_bit(run));
    const int width = static_cast<int>(stride) << std::popcount(run);
    const auto shuffled = [&](ShuffleMode mode, llvm::Value* amount) {
      return shuffle_all(thread_, mode, elements, amount, width);
    };
    llvm::Value* place = builder_.CreateAnd(thread_.id(), width - 1);
    for (Bits distance = stride; std::cmp_less(distance, width); distance *= 2) {
      const Elements earlier = shuffled(ShuffleMode::Up, builder_.getInt32(distance));
      llvm::Value* has_earlier = builder_.CreateICmpUGE(place, builder_.getInt32(distance));
      for (auto& [element, values] : elements) {
        values = choose(builder_, has_earlier, combine(site_, earlier.at(element), values), values);
      }
    }
    llvm::Value* last = stride == 1 ? builder_.getInt32(width - 1) : builder_.CreateOr(place, width - stride);
    Run result{.prefixes = inclusive ? elements : shuffled(ShuffleMode::Up, builder_.getInt32(stride))};
    if (needs_totals) result.totals = shuffled(ShuffleMode::Index, last);
    return result;
  }

  /// Each thread runs through all the totals, and keeps those at its own places.
  Elements scan_warps(const Elements& elements, Bits bits, bool inclusive) {
    const Bits registers = register_bits(layout_);
    const Bits kept = registers & ~combined_bits(site_.op);
    const Elements totals = pass_through_scratch(site_, elements, bits, subsets_of(kept | bits));
    llvm::Value* own_place = builder_.CreateAnd(thread_.first_element(layout_), bits);

    Elements prefixes;
    for (const Bits row : subsets_of(kept)) {
      Registers running = start_;
      for (const Bits place : subsets_of(bits)) {
        const Registers& total = totals.at(row | place);
        const Registers before = running.empty() ? total : running;
        running = running.empty() ? total : combine(site_, running, total);
        const Registers& prefix = inclusive ? running : before;
        const auto [entry, is_first] = prefixes.try_emplace(row | (place & registers), prefix);
        if (is_first) continue;
        entry->second = choose(builder_, builder_.CreateICmpEQ(own_place, builder_.getInt32(place & ~registers)),
                               prefix, entry->second);
      }
    }
    return prefixes;
  }

  const Site& site_;
  Thread& thread_;
  llvm::IRBuilder<>& builder_;
  Layout layout_;
  /// Empty unless the scan is exclusive.
  Registers start_;
};

}  // namespace

Tiles emit_scan(const Site& site) {
  const Elements elements = to_elements(site.operands, site.op.results.size(), site.thread.layout(site.op.operands[0]));
  return to_tiles(Scanner(site).scan(elements, combined_bits(site.op), site.op.attribute("exclusive") == 0));
}

}  // namespace tilec::codegen::gpu
