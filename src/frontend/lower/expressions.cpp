#include <algorithm>
#include <cstddef>
#include <utility>

#include "frontend/lower/lowerer.h"
#include "frontend/typed/constants.h"
#include "support/error.h"

namespace tilec::lower {

namespace {

bool stands_between_mask_and_load(const Expression& node) {
  return node.hides_mask != nullptr || node.kind == Kind::Expand;
}

bool is_operation(const Expression& node, Opcode opcode) {
  const Expression& source = node.kind == Kind::RightSide ? *node.definition : node;
  return opcode == Opcode::Dot ? source.kind == Kind::Dot : source.kind == Kind::Elementwise && source.opcode == opcode;
}

Values first_of_each(const std::vector<Values>& operands) {
  Values firsts;
  for (const Values& operand : operands) firsts.push_back(operand[0]);
  return firsts;
}

}  // namespace

Values Lowerer::expression(const Expression& root) {
  std::vector<const Expression*> chain = {&root};
  while (true) {
    const Expression& node = *chain.back();
    if (stands_between_mask_and_load(node)) masks_.enter(node);
    if (node.operands.empty()) break;
    chain.push_back(node.operands[0]);
  }
  count_work(chain.size(), root.range);
  Values value;
  for (std::size_t k = chain.size(); k-- > 0;) value = finish(*chain[k], std::move(value));
  return value;
}

Values Lowerer::finish(const Expression& node, Values first) {
  switch (node.kind) {
    case Kind::Variable:
      count_work(node.type->leaf_count() - 1, node.range);
      return read(frame_->variables[node.variable->index]);
    case Kind::OldValue:
      return update_->old_value;
    case Kind::RightSide:
      return update_->right_side;
    case Kind::Sequence:
      return expression(*node.operands[1]);
    case Kind::Conditional:
      return conditional(node, first[0]);
    case Kind::And:
    case Kind::Or:
      return {logical(node, first[0])};
    case Kind::Assign:
      return assign(node, std::move(first));
    default:
      break;
  }
  std::vector<Values> operands;
  operands.reserve(node.operands.size());
  if (!node.operands.empty()) operands.push_back(std::move(first));
  for (std::size_t k = 1; k < node.operands.size(); ++k) operands.push_back(expression(*node.operands[k]));
  if (stands_between_mask_and_load(node)) masks_.pop();
  locate(node.range);
  return operate(node, operands);
}

Values Lowerer::operate(const Expression& node, std::vector<Values>& operands) {
  const typed::Type& type = *node.type;
  const auto each_leaf = [&](const auto& transform) {
    Values results;
    for (std::size_t leaf = 0; leaf < type.leaf_count(); ++leaf) results.push_back(transform(leaf));
    return results;
  };
  switch (node.kind) {
    case Kind::Constant:
      return {emit_.constant(type.element, static_cast<std::int64_t>(typed::encode_constant(node.bits, type)))};
    case Kind::Zero:
      return emit_.zeros(type);
    case Kind::Global:
      return global(node);
    case Kind::Table:
      return {table(node)};
    case Kind::Primitive: {
      const auto results =
          type.is_value() ? std::vector<ir::Type>{{type.element, node.shape}} : std::vector<ir::Type>{};
      return emit_.add(node.opcode, {}, results, node.attributes).result_values();
    }
    case Kind::Positions:
      return {emit_.indices(node.shape, static_cast<int>(node.attributes[0]))};
    case Kind::Pack:
      return pack(node, operands);
    case Kind::Construct: {
      Values leaves;
      for (const Values& member : operands) leaves.insert(leaves.end(), member.begin(), member.end());
      return leaves;
    }
    case Kind::Member:
      return each_leaf([&](std::size_t leaf) { return operands[0][node.attributes[0] + leaf]; });
    case Kind::Convert:
      if (&type == node.operands[0]->type) return std::move(operands[0]);
      return {emit_.convert(operands[0][0], *node.operands[0]->type, type)};
    case Kind::Bitcast:
      return emit_.reinterpret(operands[0], *node.operands[0]->type, type);
    case Kind::Broadcast:
      return each_leaf([&](std::size_t leaf) { return emit_.trim(operands[0][leaf], node.shape); });
    case Kind::Elementwise:
      return {elementwise(node, first_of_each(operands))};
    case Kind::Select:
      return each_leaf(
          [&](std::size_t leaf) { return emit_.choose(operands[0][0], operands[1][leaf], operands[2][leaf]); });
    case Kind::Reshape:
    case Kind::Transpose:
    case Kind::Expand:
    case Kind::Slice:
    case Kind::Flip:
      return each_leaf([&](std::size_t leaf) { return rearrange(node, operands[0][leaf], nullptr); });
    case Kind::Concat:
      return each_leaf([&](std::size_t leaf) { return rearrange(node, operands[0][leaf], operands[1][leaf]); });
    case Kind::Gather:
      return each_leaf([&](std::size_t leaf) { return rearrange(node, operands[0][leaf], operands[1][0]); });
    case Kind::Index: {
      Value* index = checked_index(node, operands[1][0]);
      return each_leaf([&](std::size_t leaf) { return pick(node, operands[0][leaf], index); });
    }
    case Kind::Dot: {
      Values factors;
      for (std::size_t k = 0; k < operands.size(); ++k)
        factors.push_back(emit_.stretch(operands[k][0], node.operands[k]->shape));
      return {emit_.value(Opcode::Dot, factors, {type.element, node.shape}, node.attributes)};
    }
    case Kind::Reduce:
    case Kind::Scan:
    case Kind::WarpReduce:
    case Kind::WarpScan:
      return collective(node, std::move(operands[0]), operands.size() > 1 ? operands[1] : Values{});
    case Kind::Shuffle:
      return shuffle(node, operands[0], operands[1][0]);
    case Kind::Ballot:
      return {ballot(node, operands[0][0])};
    case Kind::Load:
      return load(node, operands.size() > 1 ? operands[0][0] : nullptr, operands.back()[0]);
    case Kind::Atomic:
      return atomic(node, first_of_each(operands));
    case Kind::Assert:
    case Kind::Print:
      report(node, first_of_each(operands));
      return {};
    case Kind::Call:
      return inline_call(*node.function, std::move(operands), node.operands, node.range);
    case Kind::Map:
      return map(node, operands);
    default:
      support::internal_error("an expression that only checking knows was left in the tree");
  }
}

Value* Lowerer::elementwise(const Expression& node, Values operands) {
  if (node.opcode == Opcode::FAdd || node.opcode == Opcode::FSub) {
    if (Value* fused = fuse(node, operands)) return fused;
  }
  if (node.is_swapped) std::swap(operands[0], operands[1]);
  return emit_.apply(node.opcode, std::move(operands), node.attributes);
}

Value* Lowerer::fuse(const Expression& node, const Values& operands) {
  for (std::size_t side = 0; side < 2; ++side) {
    // A sum with a `dot` is left for the dot's own accumulator.
    if (!is_operation(*node.operands[side], Opcode::FMul) || is_operation(*node.operands[1 - side], Opcode::Dot))
      continue;
    const ir::Op* product = operands[side]->definition;
    Value* addend = operands[1 - side];
    if (!typed::broadcasts_to(addend->type.shape, product->result()->type.shape)) continue;
    Value* a = product->operands[0];
    Value* b = product->operands[1];
    auto& ops = emit_.region().ops;
    ops.erase(std::find_if(ops.rbegin(), ops.rend(), [&](const auto& op) { return op.get() == product; }).base() - 1);
    if (node.opcode == Opcode::FSub) {
      Value*& negated = side == 0 ? addend : a;
      negated = emit_.apply(Opcode::FNeg, {negated});
    }
    return emit_.apply(Opcode::MulAdd, {a, b, addend});
  }
  return nullptr;
}

Values Lowerer::pack(const Expression& node, const std::vector<Values>& operands) {
  Values tiles;
  for (std::size_t leaf = 0; leaf < node.type->leaf_count(); ++leaf) {
    Values elements;
    for (const Values& entry : operands) elements.push_back(entry[leaf]);
    const ir::Type type{elements[0]->type.element, node.shape};
    tiles.push_back(emit_.value(Opcode::Pack, std::move(elements), type));
  }
  return tiles;
}

Values Lowerer::under_mask(Value* condition, bool is_negated, const Expression& mask, const Expression& covered) {
  if ((covered.effects & typed::kSeesMask) == 0) return expression(covered);
  masks_.push(is_negated ? emit_.negate(condition) : condition, mask);
  Values result = expression(covered);
  masks_.pop();
  return result;
}

Values Lowerer::conditional(const Expression& node, Value* condition) {
  const Expression& mask = *node.operands[0];
  const Expression& a = *node.operands[1];
  const Expression& b = *node.operands[2];
  locate(node.range);
  if (mask.is_scalar() && !(a.is_cheap() && b.is_cheap())) {
    return branch(condition, node.shape, [&] { return expression(a); }, [&] { return expression(b); });
  }
  Values results = under_mask(condition, false, mask, a);
  const Values others = under_mask(condition, true, mask, b);
  locate(node.range);
  for (std::size_t leaf = 0; leaf < results.size(); ++leaf)
    results[leaf] = emit_.choose(condition, results[leaf], others[leaf]);
  return results;
}

Value* Lowerer::logical(const Expression& node, Value* left) {
  const bool is_and = node.kind == Kind::And;
  const Expression& mask = *node.operands[0];
  const Expression& right = *node.operands[1];
  locate(node.range);
  if (mask.is_scalar() && !right.is_cheap()) {
    const Action evaluate = [&] { return expression(right); };
    const Action decided = [&] { return Values{truth(!is_and)}; };
    return branch(left, node.shape, is_and ? evaluate : decided, is_and ? decided : evaluate)[0];
  }
  Value* other = under_mask(left, !is_and, mask, right)[0];
  locate(node.range);
  return is_and ? emit_.both(left, other) : emit_.either(left, other);
}

}  // namespace tilec::lower
