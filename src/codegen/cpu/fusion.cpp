#include "codegen/cpu/fusion.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "analysis/pointer_roots.h"
#include "analysis/strided_access.h"

namespace tilec::codegen::cpu {
namespace {

using ir::Op;
using ir::Opcode;
using ir::Region;
using ir::Value;

/// How many operations a tile may take, written out as a tree, and still be computed again at each use.
constexpr int kMostRecomputed = 64;
/// Emission recurses along a fused chain.
constexpr int kLongestChain = 128;
/// Keeps the search for a write that aliases a load from being quadratic.
constexpr int kMostWritesPassed = 16;
constexpr std::int64_t kShortestTurnedRow = 4;

bool is_view(Opcode opcode) {
  return opcode == Opcode::Broadcast || opcode == Opcode::Reshape || opcode == Opcode::Transpose ||
         opcode == Opcode::Remap;
}

/// Whether each axis of `to` lies within one axis of `from`. Else finding a source's position would take a division.
bool only_splits_axes(const ir::Shape& from, const ir::Shape& to) {
  std::set<std::int64_t> boundaries = {1};
  std::int64_t size = 1;
  for (const std::int64_t extent : to) boundaries.insert(size *= extent);
  size = 1;
  return std::ranges::all_of(from, [&](std::int64_t extent) { return boundaries.contains(size *= extent); });
}

bool is_quick(const Op& op) {
  switch (op.opcode) {
    case Opcode::SDiv:
    case Opcode::UDiv:
    case Opcode::SRem:
    case Opcode::URem:
      return ir::constant_bits(op.operands[1]).has_value();
    case Opcode::Load:
    case Opcode::Gather:
      return false;
    default:
      return is_view(op.opcode) ||
             std::ranges::none_of(op.operands, [](const Value* x) { return ir::is_float(x->type.element); });
  }
}

/// What a tile's users ask of it.
struct Demand {
  /// Stands for a loop nest, and the way that its positions map to the tile's. Null if the tile's elements are needed
  /// more than once.
  const void* reader = nullptr;
  Time time = 0;
  /// The length of the fused chain between the tile and the nest.
  int chain = 0;
  bool needs_storage = false;
};

}  // namespace

class FusionPlan::Planner {
 public:
  Planner(FusionPlan& plan, const ir::Function& function) : plan_(plan), roots_(function) {
    survey(function.body);
    decide(function.body);
  }

 private:
  void survey(const Region& region) {
    ++now_;
    for (const auto& argument : region.arguments) plan_.births_[argument.get()] = {&region, now_};
    for (const auto& op : region.ops) {
      plan_.op_times_[op.get()] = ++now_;
      for (const auto& result : op->results) plan_.births_[result.get()] = {&region, now_};
      if (ir::info(op->opcode).effect == ir::Effect::Writes && op->opcode != Opcode::Exit) writes_.push_back(op.get());
      if (const auto cost = cost_of_recomputing(*op)) costs_[op->result()] = *cost;
      for (const Region& inner : op->regions) survey(inner);
    }
    plan_.region_ends_[&region] = ++now_;
  }

  std::optional<int> cost_of_recomputing(const Op& op) const {
    if (!is_fusible(op) || !is_quick(op)) return std::nullopt;
    int cost = is_view(op.opcode) ? 0 : 1;
    for (const Value* operand : op.operands) {
      if (operand->type.is_scalar()) continue;
      const auto found = costs_.find(operand);
      // What a broadcast stretches is small, so storing it is a bargain.
      if (found == costs_.end() && op.opcode != Opcode::Broadcast) return std::nullopt;
      cost += found == costs_.end() ? 1 : found->second;
    }
    return cost <= kMostRecomputed ? std::optional(cost) : std::nullopt;
  }

  /// Backwards, so that a tile's users have all been decided.
  void decide(const Region& region) {
    for (Value* const& yield : region.yields)
      ask(yield, region, {static_cast<const void*>(&yield), plan_.end_of(region)});
    for (auto place = region.ops.rbegin(); place != region.ops.rend(); ++place) {
      const Op& op = **place;
      const bool is_loop = op.opcode == Opcode::For || op.opcode == Opcode::While;
      if (is_loop) loops_.push_back(&op);
      for (const Region& inner : op.regions) decide(inner);
      if (is_loop) loops_.pop_back();
      if (is_fusible(op)) {
        decide_fusible(op, region);
        continue;
      }
      const bool has_nest_per_operand = is_loop || op.opcode == Opcode::Dot;
      // The operands of a map are read between the runs of its region, which may write.
      const Time time = op.opcode == Opcode::Map ? plan_.end_of(op.regions[0]) : plan_.time_of(op);
      for (Value* const& operand : op.operands) {
        ask(operand, region, {has_nest_per_operand ? static_cast<const void*>(&operand) : &op, time});
      }
    }
  }

  void decide_fusible(const Op& op, const Region& region) {
    const auto found = demands_.find(op.result());
    if (found == demands_.end() || can_fuse(op, found->second)) plan_.fused_.insert(op.result());
    if (found == demands_.end()) return;
    Demand demand = plan_.is_stored(op.result()) ? Demand{&op, plan_.time_of(op)} : found->second;
    ++demand.chain;
    for (std::size_t k = 0; k < op.operands.size(); ++k) {
      Demand passed = demand;
      if (op.opcode == Opcode::Reshape) {
        passed.reader = demand.reader != nullptr ? &op : nullptr;
        passed.needs_storage = !only_splits_axes(op.operands[0]->type.shape, op.result()->type.shape);
      } else if (!keeps_positions(op, k)) {
        passed.reader = nullptr;
        passed.needs_storage = turns_rows(op) && plan_.is_stored(op.result());
      }
      ask(op.operands[k], region, passed);
    }
  }

  bool can_fuse(const Op& op, const Demand& demand) const {
    if (demand.needs_storage || demand.chain > kLongestChain) return false;
    if (costs_.contains(op.result())) return true;
    if (is_view(op.opcode)) return !turns_rows(op);
    return demand.reader != nullptr && (op.opcode != Opcode::Load || can_wait(op, demand));
  }

  /// Anything but a plain store may also let another program write.
  bool can_wait(const Op& load, const Demand& demand) const {
    const Value* pointer = load.operands[0];
    if (roots_.is_invariant(pointer)) return true;
    const auto time_of = [&](const Op* op) { return plan_.time_of(*op); };
    const auto first = std::ranges::upper_bound(writes_, plan_.time_of(load), {}, time_of);
    const auto last = std::ranges::upper_bound(writes_, demand.time, {}, time_of);
    return last - first <= kMostWritesPassed && std::all_of(first, last, [&](const Op* write) {
             return write->opcode == Opcode::Store && (!roots_.may_alias(write->operands[0], pointer) ||
                                                       (write == demand.reader && updates_in_place(load, *write)));
           });
  }

  /// As in `Y[i] += x`: each element is read just before it is written, and by nothing else.
  static bool updates_in_place(const Op& load, const Op& store) {
    const int bytes =
        std::max(ir::byte_size(load.result()->type.element), ir::byte_size(store.operands[1]->type.element));
    return load.operands[0] == store.operands[0] && analysis::has_distinct_addresses(load.operands[0], bytes);
  }

  void ask(const Value* tile, const Region& from, Demand demand) {
    if (tile->type.is_scalar()) return;
    const Birth& birth = plan_.births_.at(tile);
    if (birth.region != &from) demand.reader = nullptr;
    const auto repeats =
        std::ranges::find_if(loops_, [&](const Op* loop) { return plan_.time_of(*loop) > birth.time; });
    if (repeats != loops_.end()) demand.time = std::max(demand.time, plan_.end_of((*repeats)->regions.back()));

    Demand& all = demands_.try_emplace(tile, demand).first->second;
    if (all.reader != demand.reader) all.reader = nullptr;
    all.time = std::max(all.time, demand.time);
    all.chain = std::max(all.chain, demand.chain);
    all.needs_storage = all.needs_storage || demand.needs_storage;
    plan_.last_reads_[tile] = all.time;
  }

  FusionPlan& plan_;
  analysis::PointerRoots roots_;
  Time now_ = 0;
  std::unordered_map<const Value*, int> costs_;
  std::unordered_map<const Value*, Demand> demands_;
  /// In order of time.
  std::vector<const Op*> writes_;
  /// Around the operation being decided, outermost first.
  std::vector<const Op*> loops_;
};

FusionPlan::FusionPlan(const ir::Function& function) { const Planner planner(*this, function); }

Time FusionPlan::ready_time(const Value* value) const {
  const Op* op = value->definition;
  return op != nullptr && !op->regions.empty() ? end_of(op->regions.back()) : births_.at(value).time;
}

Time FusionPlan::last_read(const Value* tile) const {
  const auto found = last_reads_.find(tile);
  return found == last_reads_.end() ? 0 : found->second;
}

void FusionPlan::for_each_source(const Value* tile, const std::function<void(const Value*, bool)>& visit) const {
  std::set<std::pair<const Value*, bool>> seen;
  std::vector<std::pair<const Value*, bool>> pending = {{tile, true}};
  while (!pending.empty()) {
    const auto [value, is_aligned] = pending.back();
    pending.pop_back();
    if (value->type.is_scalar() || !seen.emplace(value, is_aligned).second) continue;
    if (is_stored(value)) {
      visit(value, is_aligned);
      continue;
    }
    const Op& op = *value->definition;
    for (std::size_t k = 0; k < op.operands.size(); ++k) {
      pending.emplace_back(op.operands[k], is_aligned && keeps_positions(op, k));
    }
  }
}

bool is_fusible(const Op& op) {
  const bool is_pointwise = ir::is_elementwise(op.opcode) || is_view(op.opcode) || op.opcode == Opcode::Range ||
                            op.opcode == Opcode::Gather || op.opcode == Opcode::Load;
  return is_pointwise && !op.result()->type.is_scalar();
}

bool turns_rows(const Op& op) {
  if (op.opcode != Opcode::Transpose) return false;
  const ir::Type& source = op.operands[0]->type;
  return op.attribute_list().back() != source.rank() - 1 &&
         std::min(source.shape.back(), op.result()->type.shape.back()) >= kShortestTurnedRow;
}

bool keeps_positions(const Op& op, std::size_t operand) {
  return ir::is_elementwise(op.opcode) || op.opcode == Opcode::Load || (op.opcode == Opcode::Gather && operand == 1);
}

}  // namespace tilec::codegen::cpu
