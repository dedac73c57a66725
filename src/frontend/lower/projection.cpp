#include "frontend/lower/projection.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

namespace tilec::lower {

namespace {

// Bounds the work for each load, however long a chain of `&&` is.
constexpr std::size_t kMaxFactors = 16;
constexpr int kMaxTerms = 8;

Value* without_broadcasts(Value* value) {
  while (const ir::Op* op = ir::defined_by(value, Opcode::Broadcast)) value = op->operands[0];
  return value;
}

Value* without_reshapes(Value* value) {
  while (const ir::Op* op = ir::defined_by(value, Opcode::Reshape)) value = op->operands[0];
  return value;
}

Values split(Values factors, AxisSet axes) {
  for (std::size_t k = 0; k < factors.size();) {
    factors[k] = without_broadcasts(factors[k]);
    const ir::Op* conjunction = ir::defined_by(factors[k], Opcode::And);
    if (conjunction == nullptr || factors.size() >= kMaxFactors || (wide_axes(factors[k]->type.shape) & axes) == 0) {
      ++k;
      continue;
    }
    factors[k] = conjunction->operands[0];
    factors.push_back(conjunction->operands[1]);
  }
  return factors;
}

/// Null unless every element is this scalar.
Value* uniform(Value* tile) {
  tile = without_broadcasts(tile);
  return tile->type.is_scalar() ? tile : nullptr;
}

/// The first element of a tile that is a range plus scalars; or null.
Value* start_of_run(Emitter& emit, Value* tile) {
  Values terms;
  while (std::ssize(terms) <= kMaxTerms) {
    tile = without_reshapes(tile);
    if (const ir::Op* range = ir::defined_by(tile, Opcode::Range)) {
      Value* start = emit.constant(ir::Element::I32, range->attribute("start"));
      for (Value* term : terms) start = emit.apply(Opcode::Add, {start, term});
      return start;
    }
    const ir::Op* sum = ir::defined_by(tile, Opcode::Add);
    if (sum == nullptr) break;
    const std::size_t side = uniform(sum->operands[0]) != nullptr ? 0 : 1;
    terms.push_back(uniform(sum->operands[side]));
    if (terms.back() == nullptr) break;
    tile = sum->operands[1 - side];
  }
  return nullptr;
}

/// `any(start + 0 ... n < limit)`, the usual bounds check, from the run's least element; null for any other mask.
Value* any_below_limit(Emitter& emit, Value* mask) {
  const ir::Op* comparison = ir::defined_by(without_reshapes(mask), Opcode::Slt);
  Value* limit = comparison != nullptr ? uniform(comparison->operands[1]) : nullptr;
  Value* start = limit != nullptr ? start_of_run(emit, comparison->operands[0]) : nullptr;
  if (start == nullptr) return nullptr;
  using Limits = std::numeric_limits<std::int32_t>;
  Value* stays_whole = emit.apply(Opcode::Sle, start, Limits::max() - (mask->type.size() - 1));
  Value* least = emit.choose(stays_whole, start, emit.constant(ir::Element::I32, Limits::min()));
  return emit.apply(Opcode::Slt, {least, limit});
}

Value* any_along(Emitter& emit, Value* mask, AxisSet axes) {
  Shape kept = mask->type.shape;
  const bool leaves_scalar = (wide_axes(kept) & ~axes) == 0;
  if (Value* any = leaves_scalar ? any_below_limit(emit, mask) : nullptr) return any;
  ir::Builder::Attributes reduced;
  for (int axis = 0; axis < std::ssize(kept); ++axis) {
    if (!leaves_scalar && (axes >> (kept.size() - 1 - axis) & 1) == 0) continue;
    reduced.push_back(axis);
    kept[axis] = 1;
  }
  Value* any = emit.reduce({mask}, reduced, [](ir::Builder& inner, const Values& pair) {
    return Values{inner.binary(Opcode::Or, pair[0], pair[1])};
  })[0];
  return leaves_scalar ? any : emit.reshape(any, kept);
}

}  // namespace

AxisSet wide_axes(const Shape& shape) {
  AxisSet axes = 0;
  for (const std::int64_t extent : shape) axes = axes << 1 | (extent > 1 ? 1 : 0);
  return axes;
}

Values project(Emitter& emit, const Values& factors, AxisSet axes) {
  const auto varying = [&](const Value* factor) { return wide_axes(factor->type.shape) & axes; };
  if (std::ranges::none_of(factors, varying)) return factors;
  Values results;
  // No two of these vary along the same one of `axes`.
  Values groups;
  for (Value* factor : split(factors, axes)) {
    if (varying(factor) == 0) {
      results.push_back(factor);
      continue;
    }
    const AxisSet own = varying(factor);
    const auto linked = std::ranges::partition(groups, [&](Value* group) { return (varying(group) & own) == 0; });
    for (Value* group : linked) factor = emit.apply(Opcode::And, {group, factor});
    groups.erase(linked.begin(), linked.end());
    groups.push_back(factor);
  }
  for (Value* group : groups) results.push_back(any_along(emit, group, varying(group)));
  return results;
}

}  // namespace tilec::lower
