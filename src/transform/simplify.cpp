#include "transform/simplify.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/axis_facts.h"
#include "ir/loop_comparison.h"
#include "ir/rewrite.h"
#include "transform/accumulate_in_dots.h"
#include "transform/folding_builder.h"
#include "transform/remove_dead_code.h"

namespace tilec::transform {
namespace {

using ir::Opcode;
using ir::Value;
using ir::Values;

/// The most operations that an arm of a per-element `if` may have for both arms to be run. Vectors would run both
/// anyway.
constexpr std::size_t kMostSpeculated = 16;
constexpr std::size_t kMostRecentLoads = 16;

bool is_straight_arithmetic(const ir::Region& region) {
  return std::ranges::all_of(
      region.ops, [](const auto& op) { return ir::is_elementwise(op->opcode) && op->opcode != Opcode::Assume; });
}

/// One walk over a body, which puts each operation through a FoldingBuilder and simplifies control flow on the way.
class Folder {
 public:
  /// `facts`, which may be null, are of the body as it is now.
  explicit Folder(const analysis::AxisFacts* facts) : facts_(facts) {}

  void fold_region(ir::Region& region, Scope scope) {
    auto ops = std::exchange(region.ops, {});
    builder_.enter(region, scope);
    for (auto& op : ops) fold_operation(std::move(op));
    region.yields = map_(std::move(region.yields));
    builder_.leave();
    recent_loads_.clear();
  }

 private:
  void fold_operation(std::unique_ptr<ir::Op> op) {
    op->operands = map_(std::move(op->operands));
    builder_.location = op->location;
    const bool is_pure_value = ir::info(op->opcode).effect == ir::Effect::Pure && op->opcode != Opcode::Shuffle;
    if (is_pure_value) {
      const Value* result = op->result();
      Value* known = from_facts(*op);
      Value* folded = known != nullptr ? known : builder_.fold(op);
      if (folded == result) return;
      replace(*op, {folded});
    } else if (const auto replacements = fold_other(*op)) {
      replace(*op, *replacements);
    } else {
      builder_.append(std::move(op));
      return;
    }
    removed_.push_back(std::move(op));
  }

  void replace(const ir::Op& op, const Values& replacements) {
    for (const auto& result : op.results) {
      Value* replacement = replacements[result->index];
      if (replacement->name.empty() && !ir::constant_bits(replacement)) replacement->name = result->name;
      map_.set(result.get(), replacement);
    }
  }

  Value* from_facts(ir::Op& op) {
    const ir::Type& type = op.result()->type;
    if (facts_ == nullptr || !ir::is_elementwise(op.opcode) || ir::is_float(type.element)) return nullptr;
    if (const auto number = facts_->facts(op.result()).bounds.constant()) return builder_.constant(type, *number);
    const auto is_non_negative = [&](const Value* value) { return facts_->facts(value).bounds.least >= 0; };
    if ((op.opcode == Opcode::SDiv || op.opcode == Opcode::SRem) && std::ranges::all_of(op.operands, is_non_negative)) {
      op.opcode = op.opcode == Opcode::SDiv ? Opcode::UDiv : Opcode::URem;
    }
    return nullptr;
  }

  /// Returns what replaces the operation's results, or nothing to keep it.
  std::optional<Values> fold_other(ir::Op& op) {
    if (op.opcode == Opcode::Load) return fold_load(op);
    recent_loads_.clear();
    switch (op.opcode) {
      case Opcode::If:
        return fold_if(op);
      case Opcode::For:
        return fold_for(op);
      case Opcode::While:
        return fold_while(op);
      case Opcode::Reduce:
      case Opcode::Scan:
        return fold_collective(op);
      case Opcode::Map:
        return fold_map(op);
      case Opcode::Store:
        return fold_store(op);
      case Opcode::Atomic:
      case Opcode::AtomicCas:
      case Opcode::AtomicLoad:
      case Opcode::AtomicStore:
        // One of scalar shape is a fence too.
        if (op.operands[0]->type.is_scalar()) return std::nullopt;
        return zeros_if_inactive(op, op.operands.back());
      case Opcode::Print:
        return zeros_if_inactive(op, op.operands[0]);
      case Opcode::Assert:
        return ir::is_all_true(op.operands[0]) ? std::optional(Values{}) : std::nullopt;
      default:
        return std::nullopt;
    }
  }

  std::optional<Values> zeros_if_inactive(const ir::Op& op, const Value* mask) {
    if (ir::constant_bits(mask) != 0U) return std::nullopt;
    Values zeros;
    for (const auto& result : op.results) zeros.push_back(builder_.constant(result->type, 0));
    return zeros;
  }

  std::optional<Values> fold_load(const ir::Op& op) {
    if (auto zeros = zeros_if_inactive(op, op.operands[1])) return zeros;
    const ir::Type& type = op.result()->type;
    const Values operands = builder_.unstretched(op.operands).value_or(op.operands);
    const auto equal = std::ranges::find_if(recent_loads_, [&](const Value* earlier) {
      return earlier->definition->operands == operands && earlier->type.element == type.element;
    });
    if (equal != recent_loads_.end()) return Values{builder_.broadcast(*equal, type.shape)};

    auto load = std::make_unique<ir::Op>(ir::Op{.opcode = Opcode::Load, .operands = operands, .location = op.location});
    Value* loaded = load->add_result({type.element, operands[0]->type.shape});
    builder_.append(std::move(load));
    if (recent_loads_.size() == kMostRecentLoads) recent_loads_.erase(recent_loads_.begin());
    recent_loads_.push_back(loaded);
    return Values{builder_.broadcast(loaded, type.shape)};
  }

  std::optional<Values> fold_store(ir::Op& op) {
    const ir::Op* select = ir::defined_by(op.operands[1], Opcode::Select);
    if (select != nullptr && select->operands[0] == op.operands[2]) op.operands[1] = select->operands[1];
    return zeros_if_inactive(op, op.operands[2]);
  }

  Values without_licence(Values values) {
    for (Value*& value : values) value = builder_.without_licence(value);
    return values;
  }

  /// Moves the operations of a region that is not yet folded to where the builder is.
  Values inline_once(ir::Region& region, const Values& arguments) {
    for (const auto& argument : region.arguments) {
      map_.set(argument.get(), builder_.without_licence(arguments[argument->index]));
    }
    for (auto& op : std::exchange(region.ops, {})) fold_operation(std::move(op));
    return without_licence(map_(region.yields));
  }

  /// Repeats a folded region of scalar arithmetic at `shape`, where the builder is.
  Values repeat_at(const ir::Shape& shape, const ir::Region& region, const Values& arguments) {
    ir::ValueMap copies;
    for (const auto& argument : region.arguments) {
      copies.set(argument.get(), builder_.without_licence(arguments[argument->index]));
    }
    const auto copied = [&](Values values) {
      for (Value*& value : values) value = builder_.broadcast(copies(value), shape);
      return values;
    };
    for (const auto& op : region.ops) {
      builder_.location = op->location;
      const ir::Type type{op->result()->type.element, shape};
      copies.set(op->result(), builder_.make(op->opcode, copied(op->operands), type, op->attributes));
    }
    return copied(region.yields);
  }

  std::optional<Values> fold_if(ir::Op& op) {
    Value* condition = op.operands[0];
    if (const auto known = ir::constant_bits(condition)) return inline_once(op.regions[known == 1U ? 0 : 1], {});
    for (ir::Region& region : op.regions) fold_region(region, Scope::Branch);
    builder_.location = op.location;

    const auto is_cheap = [&](const ir::Region& region) {
      return region.ops.size() <= (builder_.is_per_element() ? kMostSpeculated : 0) && is_straight_arithmetic(region) &&
             std::ranges::all_of(region.yields, [](const Value* value) { return value->type.is_scalar(); });
    };
    if (std::ranges::all_of(op.regions, is_cheap)) {
      Values picked = repeat_at({}, op.regions[0], {});
      const Values others = repeat_at({}, op.regions[1], {});
      for (std::size_t k = 0; k < picked.size(); ++k) picked[k] = builder_.select(condition, picked[k], others[k]);
      return picked;
    }
    for (std::size_t k = 0; k < op.results.size(); ++k) {
      Value* yielded = op.regions[0].yields[k];
      if (yielded == op.regions[1].yields[k]) map_.set(op.result(k), builder_.without_licence(yielded));
    }
    return std::nullopt;
  }

  /// Whether a `for` would go on with its counter at this value, if that is known.
  std::optional<std::uint64_t> passes_test(const ir::Op& loop, Value* counter) {
    const auto [opcode, is_reversed] = ir::comparison_of(loop.attribute_as<ir::LoopTest>("test"));
    Values operands{counter, loop.operands[1]};
    if (is_reversed) std::ranges::reverse(operands);
    return ir::constant_bits(builder_.make(opcode, operands, ir::Type{ir::Element::Bool}));
  }

  std::optional<Values> fold_for(ir::Op& op) {
    ir::Region& body = op.regions[0];
    Value* start = op.operands[0];
    Values initial(op.operands.begin() + 3, op.operands.end());
    const auto enters = passes_test(op, start);
    if (enters == 0U) return without_licence(initial);
    if (enters == 1U && passes_test(op, builder_.binary(Opcode::Add, start, op.operands[2])) == 0U) {
      initial.insert(initial.begin(), start);
      return inline_once(body, initial);
    }
    for (std::size_t k = 0; k < initial.size(); ++k) {
      if (body.yields[k] != body.argument(k + 1) && map_(body.yields[k]) != initial[k]) continue;
      stays_as(initial[k], {body.argument(k + 1), op.result(k)});
    }
    fold_region(body, Scope::Loop);
    return std::nullopt;
  }

  std::optional<Values> fold_while(ir::Op& op) {
    ir::Region& head = op.regions[0];
    ir::Region& body = op.regions[1];
    for (std::size_t k = 0; k < op.results.size(); ++k) {
      if (head.yields[k + 1] != head.argument(k) || body.yields[k] != body.argument(k)) continue;
      stays_as(op.operands[k], {head.argument(k), body.argument(k), op.result(k)});
    }
    for (ir::Region& region : op.regions) fold_region(region, Scope::Loop);
    return std::nullopt;
  }

  void stays_as(Value* initial, const Values& carried) {
    for (const Value* value : carried) map_.set(value, builder_.without_licence(initial));
  }

  std::optional<Values> fold_collective(ir::Op& op) {
    const ir::Type& type = op.operands[0]->type;
    const bool combines_nothing = op.opcode == Opcode::Reduce
                                      ? type.size() == op.result()->type.size()
                                      : type.shape[op.attribute("axis")] == 1 && op.attribute("exclusive") == 0;
    if (!combines_nothing) {
      fold_region(op.regions[0], Scope::PerElement);
      return std::nullopt;
    }
    Values same = op.operands;
    for (Value*& value : same) value = builder_.reshape(value, op.result()->type.shape);
    return without_licence(same);
  }

  std::optional<Values> fold_map(ir::Op& op) {
    Value* mask = op.operands[0];
    if (auto zeros = zeros_if_inactive(op, mask)) return zeros;
    fold_region(op.regions[0], Scope::PerElement);
    if (!is_straight_arithmetic(op.regions[0])) return std::nullopt;
    Values results = repeat_at(mask->type.shape, op.regions[0], {op.operands.begin() + 1, op.operands.end()});
    for (Value*& result : results) result = builder_.select(mask, result, builder_.constant(result->type, 0));
    return results;
  }

  const analysis::AxisFacts* facts_;
  FoldingBuilder builder_;
  ir::ValueMap map_;
  /// Those with nothing but loads and pure operations since.
  Values recent_loads_;
  // Kept so that no new value takes the address of one that a table knows.
  std::vector<std::unique_ptr<ir::Op>> removed_;
};

std::size_t count_operations(const ir::Region& region) {
  std::size_t count = 0;
  ir::walk(region, [&](const ir::Op&) { ++count; });
  return count;
}

void fold_and_sweep(ir::Function& function, const analysis::AxisFacts* facts) {
  Folder(facts).fold_region(function.body, Scope::Branch);
  remove_dead_code(function);
}

}  // namespace

void simplify(ir::Function& function) {
  fold_and_sweep(function, nullptr);
  const std::size_t before_facts = count_operations(function.body);
  {
    const analysis::AxisFacts facts(function);
    fold_and_sweep(function, &facts);
  }
  if (count_operations(function.body) != before_facts) fold_and_sweep(function, nullptr);
  if (accumulate_in_dots(function)) remove_dead_code(function);
}

}  // namespace tilec::transform
