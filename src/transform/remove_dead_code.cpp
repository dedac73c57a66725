#include "transform/remove_dead_code.h"

#include <cstddef>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace tilec::transform {
namespace {

using ir::Opcode;
using ir::Value;

/// A lane is what goes when one result does: an entry in each of several lists of operands, arguments and yields.
/// These are the positions of lane 0; lane k is k further on.
struct Lanes {
  std::vector<std::size_t> operands;
  /// For each region.
  std::vector<std::size_t> arguments;
  /// Yields start at 0, unless the first region's come after a condition.
  bool has_condition = false;
};

Lanes lanes_of(const ir::Op& op) {
  const std::size_t count = op.results.size();
  switch (op.opcode) {
    case Opcode::If:
    case Opcode::Map:
      return {};
    case Opcode::For:
      return {.operands = {3}, .arguments = {1}};
    case Opcode::While:
      return {.operands = {0}, .arguments = {0}, .has_condition = true};
    case Opcode::Shuffle:
      return {.operands = {0}};
    default:
      if (op.operands.size() > count) return {.operands = {0, count}, .arguments = {0, count}};
      return {.operands = {0}, .arguments = {0, count}};
  }
}

bool has_lanes(const ir::Op& op) { return !op.regions.empty() || op.opcode == Opcode::Shuffle; }

std::size_t first_yield(const Lanes& lanes, const ir::Op& op, const ir::Region& region) {
  return lanes.has_condition && &region == op.regions.data() ? 1 : 0;
}

/// Erases entry `first + k` for each first, and each k that is dead.
template <typename T>
void erase_lanes(std::vector<T>& items, const std::vector<std::size_t>& firsts, const std::vector<bool>& is_dead) {
  for (const std::size_t first : firsts) {
    for (std::size_t k = 0; k < is_dead.size(); ++k) {
      if (is_dead[k]) items[first + k] = nullptr;
    }
  }
  std::erase(items, nullptr);
}

void renumber(const std::vector<std::unique_ptr<Value>>& values) {
  for (int index = 0; const auto& value : values) value->index = index++;
}

class Liveness {
 public:
  explicit Liveness(const ir::Region& body) {
    survey(body, false);
    while (!pending_.empty()) {
      const Value* value = pending_.back();
      pending_.pop_back();
      if (value->definition != nullptr) keep(*value->definition);
      if (const auto found = needs_.find(value); found != needs_.end()) {
        for (const Value* needed : found->second) keep(needed);
      }
    }
  }

  void sweep(ir::Region& region) const {
    std::erase_if(region.ops, [&](const auto& op) { return !is_live(*op); });
    for (const auto& op : region.ops) {
      if (has_lanes(*op)) sweep_lanes(*op);
      for (ir::Region& inner : op->regions) sweep(inner);
    }
  }

 private:
  bool is_live(const ir::Op& op) const { return live_.contains(&op); }
  bool is_live(const Value* value) const { return live_.contains(value); }

  void keep(const Value* value) {
    if (live_.insert(value).second) pending_.push_back(value);
  }

  /// Keeps what the operation needs whichever of its lanes are live.
  void keep(const ir::Op& op) {
    if (!live_.insert(&op).second) return;
    if (!has_lanes(op)) {
      for (const Value* operand : op.operands) keep(operand);
    } else if (op.opcode == Opcode::For) {
      for (std::size_t k = 0; k < 3; ++k) keep(op.operands[k]);
    } else if (op.opcode == Opcode::If || op.opcode == Opcode::Map) {
      keep(op.operands[0]);
    } else if (op.opcode == Opcode::While) {
      keep(op.regions[0].yields[0]);
    } else if (op.opcode == Opcode::Shuffle) {
      keep(op.operands.back());
    }
  }

  /// Returns whether the region must run. A `while` may be waiting for another program, unless it is per element.
  bool survey(const ir::Region& region, bool is_per_element) {
    bool must_run = false;
    for (const auto& op : region.ops) {
      bool stays =
          ir::info(op->opcode).effect == ir::Effect::Writes || (op->opcode == Opcode::While && !is_per_element);
      const bool runs_per_element =
          op->opcode == Opcode::Reduce || op->opcode == Opcode::Scan || op->opcode == Opcode::Map;
      for (const ir::Region& inner : op->regions) stays |= survey(inner, is_per_element || runs_per_element);
      if (has_lanes(*op)) link_lanes(*op);
      if (stays) keep(*op);
      must_run |= stays;
    }
    return must_run;
  }

  void link_lanes(const ir::Op& op) {
    const Lanes lanes = lanes_of(op);
    for (std::size_t k = 0; k < op.results.size(); ++k) {
      auto& members = needs_[op.result(k)];
      for (const std::size_t first : lanes.operands) members.push_back(op.operands[first + k]);
      for (const ir::Region& region : op.regions) {
        members.push_back(region.yields[first_yield(lanes, op, region) + k]);
        for (const std::size_t first : lanes.arguments) needs_[region.argument(first + k)] = {op.result(k)};
      }
    }
    if (op.opcode != Opcode::Map) return;
    for (const auto& argument : op.regions[0].arguments) needs_[argument.get()] = {op.operands[argument->index + 1]};
  }

  std::vector<bool> dead_among(const std::vector<std::unique_ptr<Value>>& values) const {
    std::vector<bool> is_dead;
    for (const auto& value : values) is_dead.push_back(!is_live(value.get()));
    return is_dead;
  }

  void sweep_lanes(ir::Op& op) const {
    const Lanes lanes = lanes_of(op);
    const std::vector<bool> is_dead = dead_among(op.results);
    if (op.opcode == Opcode::Map) {
      const std::vector<bool> is_unused = dead_among(op.regions[0].arguments);
      erase_lanes(op.operands, {1}, is_unused);
      erase_lanes(op.regions[0].arguments, {0}, is_unused);
    }
    erase_lanes(op.operands, lanes.operands, is_dead);
    erase_lanes(op.results, {0}, is_dead);
    renumber(op.results);
    for (ir::Region& region : op.regions) {
      erase_lanes(region.arguments, lanes.arguments, is_dead);
      erase_lanes(region.yields, {first_yield(lanes, op, region)}, is_dead);
      renumber(region.arguments);
    }
  }

  /// Operations and values.
  std::unordered_set<const void*> live_;
  /// What a live value keeps besides its definition.
  std::unordered_map<const Value*, std::vector<const Value*>> needs_;
  std::vector<const Value*> pending_;
};

}  // namespace

void remove_dead_code(ir::Function& function) { Liveness(function.body).sweep(function.body); }

}  // namespace tilec::transform
