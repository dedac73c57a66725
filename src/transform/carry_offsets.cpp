#include "transform/carry_offsets.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ir/builder.h"

namespace tilec::transform {
namespace {

using ir::Builder;
using ir::Element;
using ir::Op;
using ir::Opcode;
using ir::Region;
using ir::Value;

/// The scalar that every element of `tile` is a copy of, or null.
Value* scalar_behind(Value* tile) {
  while (!tile->type.is_scalar()) {
    if (ir::defined_by(tile, Opcode::Broadcast) == nullptr && ir::defined_by(tile, Opcode::Reshape) == nullptr) {
      return nullptr;
    }
    tile = tile->definition->operands[0];
  }
  return tile;
}

/// One operation that moves every element of `from` by `amount`, or leaves it as it is if that is null.
struct Step {
  const Op* op = nullptr;
  Value* from = nullptr;
  Value* amount = nullptr;
};

std::optional<Step> step_to(const Value* tile) {
  const Op* op = tile->definition;
  if (op == nullptr) return std::nullopt;
  if (op->opcode == Opcode::Bitcast && op->operands[0]->type == tile->type) return Step{op, op->operands[0], nullptr};
  if (op->opcode != Opcode::Add && op->opcode != Opcode::Sub && op->opcode != Opcode::Offset) return std::nullopt;
  if (Value* amount = scalar_behind(op->operands[1])) return Step{op, op->operands[0], amount};
  Value* amount = op->opcode == Opcode::Add ? scalar_behind(op->operands[0]) : nullptr;
  return amount != nullptr ? std::optional(Step{op, op->operands[1], amount}) : std::nullopt;
}

/// `tile`, then each tile that it was advanced from, nearest first.
ir::Values ancestry(Value* tile) {
  ir::Values tiles = {tile};
  while (const auto step = step_to(tiles.back())) tiles.push_back(step->from);
  return tiles;
}

bool descends_from(Value* tile, const Value* origin) { return std::ranges::count(ancestry(tile), origin) != 0; }

bool can_advance(const ir::Type& type) {
  return !type.is_scalar() && (type.element == Element::Pointer || ir::is_integer(type.element));
}

/// Pointers advance by a count of bytes.
Element amount_element(const ir::Type& tile) { return tile.element == Element::Pointer ? Element::I64 : tile.element; }

/// `total` plus the amount that takes `origin` to `tile`.
Value* add_distance(Builder& builder, Value* total, const Value* origin, const Value* tile) {
  while (tile != origin) {
    const Step step = *step_to(tile);
    tile = step.from;
    if (step.amount == nullptr) continue;
    Value* amount = step.amount;
    if (step.op->opcode == Opcode::Offset) {
      if (amount->type.element != Element::I64) amount = builder.cast(Opcode::SExt, amount, Element::I64);
      amount = builder.with_constant(Opcode::Mul, amount, step.op->attribute("scale"));
    }
    total = builder.binary(step.op->opcode == Opcode::Sub ? Opcode::Sub : Opcode::Add, total, amount);
  }
  return total;
}

/// Puts a new scalar in the place of a region's argument or an operation's result, and defines the tile that was there
/// as `origin` advanced by that scalar. The tile keeps its address, and so its uses.
void replace_by_amount(Builder& builder, std::unique_ptr<Value>& place, Value* origin) {
  auto scalar = std::make_unique<Value>(Value{{amount_element(origin->type)}, place->definition, place->index});
  std::unique_ptr<Value> tile = std::exchange(place, std::move(scalar));
  Value* amount = builder.broadcast(place.get(), origin->type.shape);
  Op* last = nullptr;
  if (origin->type.element == Element::Pointer) {
    last = &builder.add(Opcode::Offset, {origin, amount}, {}, {1});
  } else if (origin->type.element == Element::I32) {
    // The total may wrap where no single step did, so the licence of `offset` must not reach this sum.
    last = &builder.add(Opcode::Bitcast, {builder.binary(Opcode::Add, origin, amount)});
  } else {
    last = &builder.add(Opcode::Add, {origin, amount});
  }
  tile->definition = last;
  tile->index = 0;
  last->results.push_back(std::move(tile));
}

/// A region of a loop, with where the carried values start among its arguments and its yields.
struct LoopRegion {
  Region* region;
  std::size_t first_argument;
  std::size_t first_yield;
};

void carry_amount(const LoopRegion& part, std::size_t slot, Value* initial, ir::Location location) {
  Region& region = *part.region;
  std::unique_ptr<Value>& argument = region.arguments[part.first_argument + slot];
  const Value* tile = argument.get();
  Region front;
  Builder at_front(front, location);
  Builder at_end(region, location);
  // The distance is summed first, while the tile is still an argument and so ends the walk back.
  Value*& yield = region.yields[part.first_yield + slot];
  Value* distance = add_distance(at_end, at_end.constant(amount_element(tile->type), 0), tile, yield);
  replace_by_amount(at_front, argument, initial);
  yield = at_end.binary(Opcode::Add, argument.get(), distance);
  region.ops.insert(region.ops.begin(), std::move_iterator(front.ops.begin()), std::move_iterator(front.ops.end()));
}

void rewrite_loop(Op& loop, Builder& before, Builder& after) {
  const bool is_for = loop.opcode == Opcode::For;
  const auto parts = is_for ? std::vector<LoopRegion>{{&loop.regions[0], 1, 0}}
                            : std::vector<LoopRegion>{{&loop.regions[0], 0, 1}, {&loop.regions[1], 0, 0}};
  const std::size_t first_initial = is_for ? 3 : 0;
  for (std::size_t slot = 0; slot < loop.results.size(); ++slot) {
    const auto advances = [&](const LoopRegion& part) {
      return descends_from(part.region->yields[part.first_yield + slot],
                           part.region->argument(part.first_argument + slot));
    };
    Value* initial = loop.operands[first_initial + slot];
    if (!can_advance(initial->type) || !std::ranges::all_of(parts, advances)) continue;
    loop.operands[first_initial + slot] = before.constant(amount_element(initial->type), 0);
    for (const LoopRegion& part : parts) carry_amount(part, slot, initial, loop.location);
    replace_by_amount(after, loop.results[slot], initial);
  }
}

/// A step under a condition, or after a `break`, is inside an `if`, which must yield an amount for the loop to see it.
void rewrite_conditional(Op& conditional, Builder& after) {
  for (std::size_t slot = 0; slot < conditional.results.size(); ++slot) {
    if (!can_advance(conditional.result(slot)->type)) continue;
    const ir::Values left = ancestry(conditional.regions[0].yields[slot]);
    const ir::Values right = ancestry(conditional.regions[1].yields[slot]);
    if (left.back() != right.back()) continue;
    Value* origin = *(std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first - 1);
    for (Region& region : conditional.regions) {
      Builder at_end(region, conditional.location);
      Value* zero = at_end.constant(amount_element(origin->type), 0);
      region.yields[slot] = add_distance(at_end, zero, origin, region.yields[slot]);
    }
    replace_by_amount(after, conditional.results[slot], origin);
  }
}

void rewrite_region(Region& region) {
  for (auto& op : std::exchange(region.ops, {})) {
    for (Region& inner : op->regions) rewrite_region(inner);
    Region following;
    Builder before(region, op->location);
    Builder after(following, op->location);
    if (op->opcode == Opcode::For || op->opcode == Opcode::While) rewrite_loop(*op, before, after);
    if (op->opcode == Opcode::If) rewrite_conditional(*op, after);
    before.append(std::move(op));
    for (auto& next : following.ops) before.append(std::move(next));
  }
}

}  // namespace

void carry_offsets(ir::Function& function) { rewrite_region(function.body); }

}  // namespace tilec::transform
