#include "transform/folding_builder.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/integer_facts.h"

namespace tilec::transform {
namespace {

using ir::Opcode;
using ir::Value;

bool passes_licence(Opcode opcode) {
  return opcode == Opcode::Add || opcode == Opcode::Sub || opcode == Opcode::Mul || opcode == Opcode::Broadcast ||
         opcode == Opcode::Reshape || opcode == Opcode::Transpose;
}

}  // namespace

std::size_t FoldingBuilder::Hash::operator()(const ir::Op* op) const {
  auto hash = static_cast<std::size_t>(op->opcode);
  const auto mix = [&](std::size_t word) { hash = (hash ^ word ^ hash >> 29) * 0x9E37'79B9'7F4A'7C15; };
  for (const Value* operand : op->operands) mix(std::hash<const Value*>()(operand));
  for (const std::int64_t attribute : op->attributes) mix(attribute);
  for (const std::int64_t extent : op->result()->type.shape) mix(extent);
  return hash;
}

bool FoldingBuilder::Equal::operator()(const ir::Op* a, const ir::Op* b) const {
  return a->opcode == b->opcode && a->operands == b->operands && a->attributes == b->attributes &&
         a->result()->type == b->result()->type;
}

void FoldingBuilder::enter(ir::Region& region, Scope scope) {
  const int floor = frames_.empty() || scope == Scope::Branch ? depth() + 1 : frames_.back().floor;
  frames_.push_back({&region, floor, scope == Scope::PerElement || (!frames_.empty() && is_per_element()), {}});
  for (const auto& argument : region.arguments) origins_[argument.get()] = {.depth = depth()};
}

void FoldingBuilder::leave() {
  for (const ir::Op* op : frames_.back().shared) shared_.erase(op);
  frames_.pop_back();
}

void FoldingBuilder::append(std::unique_ptr<ir::Op> op) {
  for (const auto& result : op->results) origins_[result.get()] = {.depth = depth()};
  frames_.back().region->ops.push_back(std::move(op));
}

int FoldingBuilder::depth_for(const ir::Op& op) const {
  if (op.opcode == Opcode::Constant) return 0;
  // Too dear to run for a loop that makes no trip.
  if (op.opcode == Opcode::Dot) return depth();
  int needed = frames_.back().floor;
  for (const Value* operand : op.operands) needed = std::max(needed, origin(operand).depth);
  return needed;
}

Value* FoldingBuilder::fold(std::unique_ptr<ir::Op>& op) {
  if (Value* simpler = ir::is_elementwise(op->opcode) ? fold_elementwise(*this, *op) : fold_movement(*this, *op)) {
    return passes_licence(op->opcode) ? simpler : without_licence(simpler);
  }
  const auto [equal, is_new] = shared_.insert(op.get());
  if (!is_new) return (*equal)->result();

  Origin made = origin_of(*this, *op);
  made.depth = depth_for(*op);
  Frame& frame = frames_[made.depth];
  Value* result = op->result();
  origins_[result] = std::move(made);
  frame.shared.push_back(op.get());
  frame.region->ops.push_back(std::move(op));
  return result;
}

Value* FoldingBuilder::make(Opcode opcode, ir::Values operands, ir::Type type, ir::Builder::Attributes attributes) {
  auto op = std::make_unique<ir::Op>();
  op->opcode = opcode;
  op->operands = std::move(operands);
  op->attributes = std::move(attributes);
  op->location = location;
  op->add_result(std::move(type));
  return fold(op);
}

Value* FoldingBuilder::constant(const ir::Type& type, std::uint64_t bits) {
  const auto cut = static_cast<std::int64_t>(analysis::LowBits::of(bits, ir::bit_width(type.element)).bits);
  return broadcast(make(Opcode::Constant, {}, ir::Type{type.element}, {cut}), type.shape);
}

Value* FoldingBuilder::select(Value* condition, Value* a, Value* b) {
  return make(Opcode::Select, {condition, a, b}, a->type);
}

Value* FoldingBuilder::broadcast(Value* a, const ir::Shape& shape) {
  return a->type.shape == shape ? a : make(Opcode::Broadcast, {a}, ir::Type{a->type.element, shape});
}

Value* FoldingBuilder::reshape(Value* a, const ir::Shape& shape) {
  return a->type.shape == shape ? a : make(Opcode::Reshape, {a}, ir::Type{a->type.element, shape});
}

std::optional<ir::Values> FoldingBuilder::unstretched(ir::Values tiles) {
  ir::Shape small;
  for (const Value* tile : tiles) {
    if (ir::defined_by(tile, Opcode::Broadcast) == nullptr) return std::nullopt;
    const ir::Shape& from = tile->definition->operands[0]->type.shape;
    if (small.empty()) small = from;
    for (std::size_t axis = 0; axis < from.size(); ++axis) small[axis] = std::max(small[axis], from[axis]);
  }
  if (small == tiles[0]->type.shape) return std::nullopt;
  for (Value*& tile : tiles) tile = broadcast(tile->definition->operands[0], small);
  return tiles;
}

Value* FoldingBuilder::without_licence(Value* value) {
  return origin(value).takes_licence ? make(Opcode::Bitcast, {value}, value->type) : value;
}

}  // namespace tilec::transform
