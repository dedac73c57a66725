#include "analysis/axis_facts.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include "analysis/transfer.h"

namespace tilec::analysis {
namespace {

using ir::LoopTest;
using ir::Opcode;
using FactTable = std::unordered_map<const ir::Value*, Facts>;

/// A nest of loops is walked as a whole until its carried values hold still. After so many walks those that still
/// change are given up, and after twice as many, all of them: the cost stays linear however deep the nest.
constexpr int kPatientWalks = 5;
constexpr int kMostDivisibilityBits = 30;

Bounds counter_bounds(LoopTest test, Bounds start, Bounds limit, Bounds step, Bounds all) {
  Bounds bounds = all;
  if ((test == LoopTest::Slt || test == LoopTest::Sle) && step.least >= 0) bounds = {start.least, limit.most};
  if ((test == LoopTest::Sgt || test == LoopTest::Sge) && step.most <= 0) bounds = {limit.least, start.most};
  if ((test == LoopTest::Ult || test == LoopTest::Ule) && limit.least >= 0) bounds = {0, limit.most};
  if (bounds.least >= bounds.most) return all;
  if (test == LoopTest::Slt && step.least >= 0) --bounds.most;
  if (test == LoopTest::Ult && limit.least >= 0) --bounds.most;
  return bounds;
}

class Solver {
 public:
  explicit Solver(FactTable& table) : table_(table) {}

  void seed(const ir::Value* argument, const ir::Parameter& parameter) {
    Facts facts = Facts::unknown(argument->type);
    facts.low = LowBits::of(0, std::countr_zero(static_cast<std::uint64_t>(parameter.multiple)));
    set(argument, std::move(facts));
  }

  void visit(const ir::Region& region) {
    for (const auto& op : region.ops) {
      if (op->opcode == Opcode::For || op->opcode == Opcode::While) {
        solve_loop(*op);
      } else if (op->opcode == Opcode::If) {
        visit_if(*op);
      } else {
        visit_plain(*op);
      }
    }
  }

 private:
  const Facts& at(const ir::Value* value) const { return table_.at(value); }

  void set(const ir::Value* value, Facts facts) {
    facts.settle(value->type);
    table_.insert_or_assign(value, std::move(facts));
  }

  void set_either(const ir::Value* value, const ir::Value* a, const ir::Value* b) {
    set(value, either(at(a), at(b), value->type.element));
  }

  void visit_plain(const ir::Op& op) {
    for (const ir::Region& region : op.regions) {
      for (const auto& argument : region.arguments) set(argument.get(), Facts::unknown(argument->type));
      visit(region);
    }
    if (op.results.size() != 1 || !op.regions.empty()) {
      for (const auto& result : op.results) set(result.get(), Facts::unknown(result->type));
      return;
    }
    operands_.clear();
    for (const ir::Value* operand : op.operands) operands_.push_back(&at(operand));
    table_.insert_or_assign(
        op.result(), ir::is_elementwise(op.opcode) ? elementwise_facts(op, operands_) : special_facts(op, operands_));
  }

  void visit_if(const ir::Op& op) {
    for (const ir::Region& region : op.regions) visit(region);
    for (std::size_t k = 0; k < op.results.size(); ++k) {
      set_either(op.result(k), op.regions[0].yields[k], op.regions[1].yields[k]);
    }
  }

  void solve_loop(const ir::Op& op) {
    if (walk_ > 0) return visit_loop(op);
    do {
      ++walk_;
      has_changed_ = false;
      visit_loop(op);
    } while (has_changed_);
    walk_ = 0;
  }

  void visit_loop(const ir::Op& op) { op.opcode == Opcode::For ? visit_for(op) : visit_while(op); }

  void visit_for(const ir::Op& op) {
    const ir::Region& body = op.regions[0];
    const Facts& start = at(op.operands[0]);
    const Facts& step = at(op.operands[2]);
    set(body.argument(0), {counter_bounds(op.attribute_as<LoopTest>("test"), start.bounds, at(op.operands[1]).bounds,
                                          step.bounds, Bounds::of(op.operands[0]->type.element)),
                           start.low.cut(step.low.zeros())});
    for (std::size_t k = 0; k < op.results.size(); ++k) carry(body.argument(k + 1), op.operands[k + 3]);
    visit(body);
    for (std::size_t k = 0; k < op.results.size(); ++k) {
      has_changed_ |= carry(body.argument(k + 1), body.yields[k]);
      set(op.result(k), at(body.argument(k + 1)));
    }
  }

  void visit_while(const ir::Op& op) {
    const ir::Region& head = op.regions[0];
    const ir::Region& body = op.regions[1];
    for (std::size_t k = 0; k < op.operands.size(); ++k) carry(head.argument(k), op.operands[k]);
    visit(head);
    for (std::size_t k = 0; k < op.results.size(); ++k) {
      set_either(op.result(k), head.yields[k + 1], head.yields[k + 1]);
      set(body.argument(k), at(op.result(k)));
    }
    visit(body);
    for (std::size_t k = 0; k < op.operands.size(); ++k) has_changed_ |= carry(head.argument(k), body.yields[k]);
  }

  /// Weakens the facts of a carried value until they hold of `incoming` too. Returns whether they changed.
  bool carry(const ir::Value* carried, const ir::Value* incoming) {
    if (!table_.contains(carried)) {
      set_either(carried, incoming, incoming);
      return true;
    }
    const ir::Type& type = carried->type;
    Facts& held = table_.at(carried);
    Facts joined = either(held, at(incoming), type.element);
    // A bound that moves at all might move once for each trip.
    const Bounds all = Bounds::of(type.element);
    if (joined.bounds.least < held.bounds.least) joined.bounds.least = joined.bounds.least >= 0 ? 0 : all.least;
    if (joined.bounds.most > held.bounds.most) joined.bounds.most = all.most;
    joined.settle(type);
    if (walk_ > 2 * kPatientWalks || (walk_ > kPatientWalks && joined != held)) joined = Facts::unknown(type);
    return std::exchange(held, joined) != joined;
  }

  FactTable& table_;
  std::vector<const Facts*> operands_;
  /// Which walk of the outermost loop this is; 0 outside loops.
  int walk_ = 0;
  bool has_changed_ = false;
};

/// The largest power of two, up to `length`, that divides the extent.
std::int64_t fitting(std::int64_t length, const ir::Value* value, int axis) {
  const std::int64_t extent = value->type.shape[axis];
  return std::min(length, extent & -extent);
}

}  // namespace

AxisFacts::AxisFacts(const ir::Function& function) {
  Solver solver(facts_);
  for (const auto& argument : function.body.arguments)
    solver.seed(argument.get(), function.parameters[argument->index]);
  solver.visit(function.body);
}

Facts AxisFacts::facts(const ir::Value* value) const {
  const auto found = facts_.find(value);
  return found == facts_.end() ? Facts::unknown(value->type) : found->second;
}

std::int64_t AxisFacts::constancy(const ir::Value* value, int axis) const {
  return fitting(facts(value).axes[axis].run.constancy(), value, axis);
}

std::int64_t AxisFacts::contiguous_run(const ir::Value* pointer, int axis, int element_bytes) const {
  const Run run = facts(pointer).axes[axis].licensed;
  return run.step == element_bytes ? fitting(run.length, pointer, axis) : 1;
}

std::int64_t AxisFacts::aligned_run(const ir::Value* pointer, int axis, int element_bytes) const {
  const Run run = facts(pointer).axes[axis].licensed;
  std::int64_t length = contiguous_run(pointer, axis, element_bytes);
  const auto alignment = [&] {
    return std::int64_t{1} << std::min(run.split(length).start.zeros(), kMostDivisibilityBits);
  };
  while (length > 1 && alignment() % (length * element_bytes) != 0) length /= 2;
  return length;
}

std::int64_t AxisFacts::divisibility(const ir::Value* value) const {
  return std::int64_t{1} << std::min(facts(value).low.zeros(), kMostDivisibilityBits);
}

}  // namespace tilec::analysis
