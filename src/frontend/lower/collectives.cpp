#include <cstddef>
#include <limits>
#include <utility>

#include "frontend/lower/lowerer.h"
#include "frontend/typed/constants.h"

namespace tilec::lower {

namespace {

/// An element that `operation` passes over exactly: for a floating sum that is -0, and `fmin` and `fmax` skip a NaN.
Value* neutral_element(Emitter& emit, Opcode operation, const typed::Type& type) {
  const auto bits = [&](std::uint64_t value) { return emit.constant(type.element, static_cast<std::int64_t>(value)); };
  switch (operation) {
    case Opcode::FAdd:
      return emit.real(type.element, -0.0);
    case Opcode::FMul:
      return emit.real(type.element, 1);
    case Opcode::FMin:
    case Opcode::FMax:
      return emit.real(type.element, std::numeric_limits<double>::quiet_NaN());
    case Opcode::Mul:
      return bits(1);
    case Opcode::And:
      return bits(~std::uint64_t{0});
    case Opcode::SMin:
    case Opcode::UMin:
      return bits(typed::greatest_of(type));
    case Opcode::SMax:
      return bits(typed::least_of(type));
    default:
      return bits(0);
  }
}

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Values Lowerer::combine(const Expression& node, const Values& left, const Values& right) {
  const typed::Function& op = *node.function;
  if (op.body == nullptr) return {emit_.binary(op.operation, left[0], right[0])};
  const bool was_silent = std::exchange(is_silent_, true);
  Values result = call_on_scalars(op, joined(left, right), node.range);
  is_silent_ = was_silent;
  return result;
}

ir::Region Lowerer::combining_region(const Expression& node, bool has_validity) {
  ir::Region region;
  Values sides[2];
  Value* is_valid[2] = {};
  for (std::size_t side = 0; side < 2; ++side) {
    for (const typed::Leaf& leaf : node.type->leaves()) sides[side].push_back(region.add_argument({leaf.element}));
    if (has_validity) is_valid[side] = region.add_argument({ir::Element::Bool});
  }
  const Action both = [&] { return combine(node, sides[0], sides[1]); };
  const Action one = [&] {
    Values picked;
    for (std::size_t k = 0; k < sides[0].size(); ++k)
      picked.push_back(emit_.choose(is_valid[0], sides[0][k], sides[1][k]));
    return picked;
  };
  const Action valid_ones = [&] {
    const Values result = branch(emit_.both(is_valid[0], is_valid[1]), {}, both, one);
    return joined(result, {emit_.either(is_valid[0], is_valid[1])});
  };
  region.yields = within(region, has_validity ? valid_ones : both);
  return region;
}

Values Lowerer::fold(const Expression& node, Opcode opcode, const Values& tiles, const Values& start,
                     const Shape& shape, ir::Builder::Attributes attributes) {
  ir::Region region = combining_region(node, tiles.size() > node.type->leaf_count());
  if (opcode == Opcode::Scan) attributes.push_back(start.empty() ? 0 : 1);
  ir::Op& op = emit_.add(opcode, joined(tiles, start), {}, std::move(attributes));
  for (const Value* tile : tiles) op.add_result({tile->type.element, shape});
  op.regions.push_back(std::move(region));
  return op.result_values();
}

Values Lowerer::collective(const Expression& node, Values tiles, Values start) {
  if (node.kind == Kind::WarpReduce || node.kind == Kind::WarpScan)
    return warp_fold(node, std::move(tiles), std::move(start));
  if (node.attributes.empty()) return tiles;
  return fold(node, node.kind == Kind::Reduce ? Opcode::Reduce : Opcode::Scan,
              emit_.stretch(std::move(tiles), node.operands[0]->shape), start, node.shape, node.attributes);
}

Values Lowerer::warp_fold(const Expression& node, Values tiles, Values start) {
  Value* mask = masks_.for_target(node);
  if (!is_constant(mask, true) && node.function->body == nullptr) {
    tiles[0] = emit_.choose(mask, tiles[0], neutral_element(emit_, node.function->operation, *node.type));
  } else if (!is_constant(mask, true)) {
    tiles.push_back(mask);
    if (!start.empty()) start.push_back(truth(true));
  }
  const std::int64_t width = node.attributes[0];
  Shape segments = node.shape;
  segments.back() /= width;
  Shape split = segments;
  split.push_back(width);
  for (Value*& tile : tiles) tile = emit_.reshape(emit_.stretch(tile, node.shape), split);

  const bool reduces = node.kind == Kind::WarpReduce;
  Values results =
      fold(node, reduces ? Opcode::Reduce : Opcode::Scan, tiles, start, reduces ? segments : split, {node.rank()});
  results.resize(node.type->leaf_count());
  segments.push_back(1);
  for (Value*& result : results) {
    if (reduces) result = emit_.broadcast(emit_.reshape(result, segments), split);
    result = emit_.reshape(result, node.shape);
  }
  return results;
}

Values Lowerer::shuffle(const Expression& node, const Values& tiles, Value* amount) {
  const Values operands = emit_.stretch(joined(tiles, {amount}), node.shape);
  const auto results = ir::types_of(std::span(operands).first(tiles.size()));
  return emit_.add(Opcode::Shuffle, operands, results, node.attributes).result_values();
}

Value* Lowerer::ballot(const Expression& node, Value* predicate) {
  Value* votes = emit_.stretch(emit_.both(predicate, masks_.for_target(node)), node.shape);
  return emit_.value(Opcode::Ballot, {votes}, {ir::Element::I64, node.shape}, node.attributes);
}

Values Lowerer::map(const Expression& node, const std::vector<Values>& arguments) {
  Values operands = {emit_.stretch(masks_.for_load(node), node.shape)};
  ir::Region region;
  Values elements;
  for (const Values& argument : arguments) {
    for (Value* leaf : argument) {
      // The region can use a scalar as it is.
      if (!leaf->type.is_scalar()) operands.push_back(emit_.stretch(leaf, node.shape));
      elements.push_back(leaf->type.is_scalar() ? leaf : region.add_argument({leaf->type.element}));
    }
  }
  region.yields = within(region, [&] { return call_on_scalars(*node.function, elements, node.range); });
  ir::Op& op = emit_.add(Opcode::Map, std::move(operands));
  for (const Value* yielded : region.yields) op.add_result({yielded->type.element, node.shape});
  op.regions.push_back(std::move(region));
  return op.result_values();
}

}  // namespace tilec::lower
