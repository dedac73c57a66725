#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "transform/fold_constants.h"
#include "transform/folding_builder.h"

namespace tilec::transform {
namespace {

using ir::defined_by;
using ir::Element;
using ir::Opcode;
using ir::Value;

/// How far the rules about masks follow definitions.
constexpr int kLookBack = 4;

bool is_zero(const Value* value) { return ir::constant_bits(value) == 0U; }
bool is_all_ones(const Value* value) { return ir::constant_integer(value) == -1; }

bool commutes(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add:
    case Opcode::Mul:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Eq:
    case Opcode::Ne:
      return true;
    default:
      return false;
  }
}

/// x, if `value` is its complement.
Value* complemented(const Value* value) {
  const ir::Op* flip = defined_by(value, Opcode::Xor);
  return flip != nullptr && is_all_ones(flip->operands[1]) ? flip->operands[0] : nullptr;
}

Value* complement(FoldingBuilder& builder, Value* value) {
  return builder.binary(Opcode::Xor, value, builder.constant(value->type, ~std::uint64_t{0}));
}

/// Whether `whole` is `part`, or has it as an operand of a chain of `opcode`.
bool includes(const Value* whole, const Value* part, Opcode opcode, int steps = kLookBack) {
  if (whole == part) return true;
  const ir::Op* op = defined_by(whole, opcode);
  return op != nullptr && steps > 0 &&
         (includes(op->operands[0], part, opcode, steps - 1) || includes(op->operands[1], part, opcode, steps - 1));
}

/// Whether all the bits of `value` are zero wherever `mask` is false.
bool is_zero_outside(const Value* value, const Value* mask, int steps = kLookBack) {
  const ir::Op* op = value->definition;
  if (op == nullptr || steps == 0) return false;
  switch (op->opcode) {
    case Opcode::Load:
    case Opcode::Atomic:
    case Opcode::AtomicCas:
    case Opcode::AtomicLoad:
      return includes(op->operands.back(), mask, Opcode::And);
    case Opcode::Map:
      return includes(op->operands[0], mask, Opcode::And);
    default:
      return ir::info(op->opcode).form == ir::Form::Cast && is_zero_outside(op->operands[0], mask, steps - 1);
  }
}

Value* evaluate(FoldingBuilder& builder, const ir::Op& op) {
  std::vector<std::uint64_t> operands;
  for (const Value* operand : op.operands) {
    const auto bits = ir::constant_bits(operand);
    if (!bits) return nullptr;
    operands.push_back(*bits);
  }
  const auto bits = fold_constants(op, operands);
  return bits ? builder.constant(op.result()->type, *bits) : nullptr;
}

Value* before_broadcast(FoldingBuilder& builder, const ir::Op& op) {
  const auto operands = builder.unstretched(op.operands);
  if (!operands) return nullptr;
  const ir::Type& type = op.result()->type;
  const ir::Type small{type.element, operands->front()->type.shape};
  return builder.broadcast(builder.make(op.opcode, *operands, small, op.attributes), type.shape);
}

Value* fold_arithmetic(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  Value* b = op.operands[1];
  const bool by_one = ir::constant_bits(b) == 1U;
  switch (op.opcode) {
    case Opcode::Sub:
      if (a == b) return builder.constant(a->type, 0);
      [[fallthrough]];
    case Opcode::Add:
    case Opcode::Shl:
    case Opcode::AShr:
    case Opcode::LShr:
    case Opcode::Offset:
      return is_zero(b) ? a : nullptr;
    case Opcode::Mul:
      if (is_zero(b)) return b;
      [[fallthrough]];
    case Opcode::SDiv:
    case Opcode::UDiv:
      return by_one ? a : nullptr;
    case Opcode::SRem:
    case Opcode::URem:
      return by_one ? builder.constant(a->type, 0) : nullptr;
    case Opcode::SMin:
    case Opcode::SMax:
    case Opcode::UMin:
    case Opcode::UMax:
      return a == b ? a : nullptr;
    default:
      return nullptr;
  }
}

Value* opposite_comparison(FoldingBuilder& builder, const Value* value) {
  const ir::Op* op = value->definition;
  if (op == nullptr || ir::info(op->opcode).form != ir::Form::IntegerCompare) return nullptr;
  constexpr std::pair<Opcode, Opcode> kOpposites[] = {
      {Opcode::Eq, Opcode::Ne}, {Opcode::Slt, Opcode::Sle}, {Opcode::Ult, Opcode::Ule}};
  for (const auto& [one, other] : kOpposites) {
    if (op->opcode != one && op->opcode != other) continue;
    return builder.make(op->opcode == one ? other : one, {op->operands[1], op->operands[0]}, value->type);
  }
  return nullptr;
}

Value* fold_bitwise(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  Value* b = op.operands[1];
  if (op.opcode == Opcode::Xor) {
    if (is_zero(b)) return a;
    if (a == b) return builder.constant(a->type, 0);
    if (!is_all_ones(b)) return nullptr;
    return complemented(a) != nullptr ? complemented(a) : opposite_comparison(builder, a);
  }
  const bool is_and = op.opcode == Opcode::And;
  if (is_zero(b)) return is_and ? b : a;
  if (is_all_ones(b)) return is_and ? a : b;
  if (includes(a, b, op.opcode)) return a;
  return includes(b, a, op.opcode) ? b : nullptr;
}

Value* fold_comparison(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  Value* b = op.operands[1];
  if (a == b) {
    const bool holds = op.opcode == Opcode::Eq || op.opcode == Opcode::Sle || op.opcode == Opcode::Ule;
    return builder.constant(op.result()->type, holds ? 1 : 0);
  }
  const auto bits = ir::constant_bits(b);
  if (!bits || *bits > 1 || (op.opcode != Opcode::Eq && op.opcode != Opcode::Ne)) return nullptr;
  if (const ir::Op* widened = defined_by(a, Opcode::ZExt)) a = widened->operands[0];
  if (a->type.element != Element::Bool) return nullptr;
  return (op.opcode == Opcode::Eq) == (bits == 1U) ? a : complement(builder, a);
}

Value* fold_cast(FoldingBuilder& builder, const ir::Op& op) {
  Value* a = op.operands[0];
  const ir::Type& type = op.result()->type;
  const ir::Op* inner = a->definition;
  if (op.opcode == Opcode::Bitcast && a->type == type) {
    return type.element != Element::I32 || defined_by(a, Opcode::Bitcast) != nullptr ? a : nullptr;
  }
  if (inner == nullptr || (inner->opcode != Opcode::SExt && inner->opcode != Opcode::ZExt)) return nullptr;
  Value* source = inner->operands[0];
  if (op.opcode == Opcode::Narrow) {
    if (source->type == type) return source;
    const bool is_wider = ir::bit_width(source->type.element) > ir::bit_width(type.element);
    return builder.make(is_wider ? Opcode::Narrow : inner->opcode, {source}, type);
  }
  if (op.opcode == Opcode::SExt || (op.opcode == Opcode::ZExt && inner->opcode == Opcode::ZExt)) {
    return builder.make(inner->opcode, {source}, type);
  }
  return nullptr;
}

Value* fold_select(FoldingBuilder& builder, const ir::Op& op) {
  Value* condition = op.operands[0];
  Value* a = op.operands[1];
  Value* b = op.operands[2];
  if (const auto known = ir::constant_bits(condition)) return known == 1U ? a : b;
  if (a == b || (is_zero(b) && is_zero_outside(a, condition))) return a;
  if (Value* opposite = complemented(condition)) return builder.select(opposite, b, a);
  const auto picks_alike = [&](const Value* arm) {
    return defined_by(arm, Opcode::Select) != nullptr && arm->definition->operands[0] == condition;
  };
  if (picks_alike(a)) return builder.select(condition, a->definition->operands[1], b);
  if (picks_alike(b)) return builder.select(condition, a, b->definition->operands[2]);
  if (a->type.element != Element::Bool) return nullptr;
  if (is_zero(b) || b == condition) return builder.binary(Opcode::And, condition, a);
  if (is_all_ones(a) || a == condition) return builder.binary(Opcode::Or, condition, b);
  if (is_zero(a)) return builder.binary(Opcode::And, complement(builder, condition), b);
  return is_all_ones(b) ? builder.binary(Opcode::Or, complement(builder, condition), a) : nullptr;
}

Value* fold_identity(FoldingBuilder& builder, const ir::Op& op) {
  switch (ir::info(op.opcode).form) {
    case ir::Form::IntegerBinary:
    case ir::Form::Offset:
      return fold_arithmetic(builder, op);
    case ir::Form::BitwiseBinary:
      return fold_bitwise(builder, op);
    case ir::Form::IntegerCompare:
      return fold_comparison(builder, op);
    case ir::Form::Cast:
      return fold_cast(builder, op);
    case ir::Form::Select:
      return fold_select(builder, op);
    case ir::Form::Assume:
      return op.attribute("multiple") == 1 ? op.operands[0] : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace

Value* fold_elementwise(FoldingBuilder& builder, ir::Op& op) {
  if (Value* constant = evaluate(builder, op)) return constant;
  if (commutes(op.opcode) && ir::constant_bits(op.operands[0])) std::swap(op.operands[0], op.operands[1]);
  if (Value* simpler = fold_identity(builder, op)) return simpler;
  return before_broadcast(builder, op);
}

}  // namespace tilec::transform
