#include <algorithm>

#include "frontend/check/builder.h"
#include "frontend/typed/constants.h"

namespace tilec::check {

namespace {

using ir::Opcode;
using Operator = syntax::BinaryOperator;

struct OperatorRow {
  Operator op;
  Opcode for_signed;
  Opcode for_unsigned;
  /// Constant where floating operands are an error.
  Opcode for_floating = Opcode::Constant;
  bool is_swapped = false;
};

constexpr OperatorRow kOperators[] = {
    {Operator::Multiply, Opcode::Mul, Opcode::Mul, Opcode::FMul},
    {Operator::Divide, Opcode::SDiv, Opcode::UDiv, Opcode::FDiv},
    {Operator::Remainder, Opcode::SRem, Opcode::URem},
    {Operator::Add, Opcode::Add, Opcode::Add, Opcode::FAdd},
    {Operator::Subtract, Opcode::Sub, Opcode::Sub, Opcode::FSub},
    {Operator::ShiftLeft, Opcode::Shl, Opcode::Shl},
    {Operator::ShiftRight, Opcode::AShr, Opcode::LShr},
    {Operator::Less, Opcode::Slt, Opcode::Ult, Opcode::FLt},
    {Operator::Greater, Opcode::Slt, Opcode::Ult, Opcode::FLt, true},
    {Operator::LessEqual, Opcode::Sle, Opcode::Ule, Opcode::FLe},
    {Operator::GreaterEqual, Opcode::Sle, Opcode::Ule, Opcode::FLe, true},
    {Operator::Equal, Opcode::Eq, Opcode::Eq, Opcode::FEq},
    {Operator::NotEqual, Opcode::Ne, Opcode::Ne, Opcode::FNe},
    {Operator::BitAnd, Opcode::And, Opcode::And},
    {Operator::BitXor, Opcode::Xor, Opcode::Xor},
    {Operator::BitOr, Opcode::Or, Opcode::Or},
};

const OperatorRow& row_of(Operator op) { return *std::ranges::find(kOperators, op, &OperatorRow::op); }

Opcode opcode_for(Operator op, const Type& type) {
  const OperatorRow& row = row_of(op);
  if (type.is_floating()) return row.for_floating;
  return type.is_unsigned ? row.for_unsigned : row.for_signed;
}

bool is_comparison(Operator op) { return op >= Operator::Less && op <= Operator::NotEqual; }
bool is_bitwise(Operator op) { return op >= Operator::BitAnd && op <= Operator::BitOr; }
bool is_shift(Operator op) { return op == Operator::ShiftLeft || op == Operator::ShiftRight; }

bool is_integer_division(Opcode opcode) {
  return opcode == Opcode::SDiv || opcode == Opcode::UDiv || opcode == Opcode::SRem || opcode == Opcode::URem;
}

bool is_costly(Opcode opcode, const Nodes& operands) {
  const ir::Form form = ir::info(opcode).form;
  if (form == ir::Form::MathUnary || form == ir::Form::MathBinary) return true;
  // The host refuses a grid that divides by zero, so a guarded division must stay guarded.
  return is_integer_division(opcode) &&
         !(operands[1]->is_constant() && static_cast<std::int64_t>(operands[1]->bits) > 0);
}

const Type* operand_type(Operator op, Node a, Node b) {
  if (is_shift(op)) return typed::promoted(a->type);
  const bool keeps_bool = is_bitwise(op) || op == Operator::Equal || op == Operator::NotEqual;
  if (keeps_bool && a->type->is_bool() && b->type->is_bool()) return a->type;
  const auto keeps_weak = [](Node node) {
    return node->type == &typed::kWeak || (node->is_constant() && node->type->is_integer_or_bool());
  };
  const Type* type = typed::common_arithmetic_type(a->type, b->type);
  return type->is_floating() && keeps_weak(a) && keeps_weak(b) ? &typed::kWeak : type;
}

}  // namespace

Node Builder::elementwise(Opcode opcode, const Type* type, Nodes operands, SourceRange range, SourceRange at) {
  const std::optional<Shape> shape = common_shape(operands, at);
  if (!shape) return error(range);
  if (std::ranges::all_of(operands, &Expression::is_constant)) {
    const Node a = operands.front();
    const Node b = operands.back();
    if (is_integer_division(opcode)) {
      if (b->bits == 0) return fail(typed::kDivisionByZero, at);
      const bool overflows = !type->is_unsigned && a->bits == typed::least_of(*type) && ~b->bits == 0;
      if (overflows) return fail(typed::kDivisionOverflows, at, type->name);
    }
    if (const auto bits = typed::fold(opcode, *a->type, a->bits, b->bits)) return constant(type, *bits, range);
  }
  const bool costly = is_costly(opcode, operands);
  Expression* node = make(Kind::Elementwise, type, *shape, range, std::move(operands));
  node->opcode = opcode;
  node->effects |= costly ? typed::kCostly : 0;
  return node;
}

Node Builder::unary(syntax::UnaryOperator op, Node operand, SourceRange range) {
  using enum syntax::UnaryOperator;
  if (operand->is_error()) return operand;
  if (op == Not || (op == Complement && operand->type->is_bool())) {
    return elementwise(Opcode::Xor, &typed::kBool, {to_bool(operand), constant(&typed::kBool, 1, range)}, range, range);
  }
  if (op == Complement ? !operand->type->is_integer() : !operand->type->is_arithmetic()) {
    return fail(typed::kWrongOperand, range, syntax::spelling(op), describe(operand));
  }
  const Type* type = typed::promoted(operand->type);
  operand = convert(operand, type);
  if (op == Plus) return copy(*as_value(operand), range);
  if (type->is_floating()) return elementwise(Opcode::FNeg, type, {operand}, range, range);
  if (op == Minus) return elementwise(Opcode::Sub, type, {constant(type, 0, range), operand}, range, range);
  return elementwise(Opcode::Xor, type, {operand, convert(integer(-1, range), type)}, range, range);
}

Node Builder::binary(Operator op, Node a, Node b, SourceRange at) {
  const SourceRange range = join(a->range, b->range);
  if (a->is_error() || b->is_error()) return error(range);
  if (op == Operator::Dot) return dot(a, b, nullptr, false, range, at);
  if (a->type->is_pointer() || b->type->is_pointer()) return pointer_operator(op, a, b, at);
  const bool takes_floating = row_of(op).for_floating != Opcode::Constant;
  const auto suits = [&](Node node) {
    return node->type->is_integer_or_bool() || (takes_floating && node->type->is_floating());
  };
  return suits(a) && suits(b) ? arithmetic(op, a, b, at) : wrong_operands(op, a, b, at);
}

Node Builder::wrong_operands(Operator op, Node a, Node b, SourceRange at) {
  auto report = reporter_.report(typed::kWrongOperands, at, syntax::spelling(op), describe(a), describe(b));
  report.underline(a->range).underline(b->range);
  if (a->type->is_arithmetic() && b->type->is_arithmetic()) {
    if (op == Operator::Remainder) report.note(typed::kHintFmod);
    if (op == Operator::BitXor) report.note(typed::kHintPow);
  }
  return error(join(a->range, b->range));
}

Node Builder::arithmetic(Operator op, Node a, Node b, SourceRange at) {
  const Type* type = operand_type(op, a, b);
  if (is_shift(op) && a->is_constant() && b->is_constant() && b->bits >= static_cast<std::uint64_t>(8 * type->bytes)) {
    return fail(typed::kShiftOutOfRange, at, *integer_constant(b, "a count"), type->name, 8 * type->bytes - 1);
  }
  const SourceRange range = join(a->range, b->range);
  a = convert(a, type);
  b = convert(b, type);
  return is_comparison(op) ? comparison(op, a, b, at) : elementwise(opcode_for(op, *type), type, {a, b}, range, at);
}

Node Builder::comparison(Operator op, Node a, Node b, SourceRange at) {
  const SourceRange range = join(a->range, b->range);
  const Opcode opcode = opcode_for(op, *a->type);
  if (!row_of(op).is_swapped) return elementwise(opcode, &typed::kBool, {a, b}, range, at);
  if (a->is_constant() || b->is_constant()) return elementwise(opcode, &typed::kBool, {b, a}, range, at);
  Expression* node = copy(*elementwise(opcode, &typed::kBool, {a, b}, range, at), range);
  node->is_swapped = true;
  return node;
}

Node Builder::offset(Node pointer, Node index, bool pointer_is_first, SourceRange range, SourceRange at) {
  const Type& pointee = *pointer->type->pointee;
  if (pointee.bytes == 0) return fail(typed::kIncompletePointee, at, typed::spelling(*pointer->type));
  Nodes operands = pointer_is_first ? Nodes{pointer, index} : Nodes{index, pointer};
  const std::optional<Shape> shape = common_shape(operands, at);
  if (!shape) return error(range);
  Expression* node = make(Kind::Elementwise, pointer->type, *shape, range, std::move(operands), {pointee.bytes});
  node->opcode = Opcode::Offset;
  node->is_swapped = !pointer_is_first;
  return node;
}

Node Builder::displace(Node pointer, std::int64_t bytes, const Type* pointee, SourceRange range) {
  const Type* type = pointer_to(pointee, pointer->type->access);
  if (bytes == 0) return make(Kind::Convert, type, pointer->shape, range, {pointer});
  Expression* node = make(Kind::Elementwise, type, pointer->shape, range, {pointer, integer(bytes, range)}, {1});
  node->opcode = Opcode::Offset;
  return node;
}

Node Builder::pointer_operator(Operator op, Node a, Node b, SourceRange at) {
  const SourceRange range = join(a->range, b->range);
  const auto as_index = [&](Node node) {
    return convert(node, typed::promoted(node->type) == &typed::kInt ? &typed::kInt : &typed::kLong);
  };
  if (op == Operator::Add && a->type->is_integer_or_bool()) return offset(b, as_index(a), false, range, at);
  if (op == Operator::Add && b->type->is_integer_or_bool()) return offset(a, as_index(b), true, range, at);
  if (op == Operator::Subtract && b->type->is_integer_or_bool()) {
    // Negating the least `int` would wrap, which a `long` avoids at no cost while the index is a scalar.
    const Node index = b->is_scalar() && !(b->is_constant() && b->bits != typed::least_of(typed::kInt))
                           ? convert(b, &typed::kLong)
                           : as_index(b);
    return offset(a, unary(syntax::UnaryOperator::Minus, index, b->range), true, range, at);
  }
  const Type* common = common_pointer_type(a, b);
  if (common != nullptr && is_comparison(op)) return comparison(op, convert(a, common), convert(b, common), at);
  if (op != Operator::Subtract || common == nullptr || a->type->pointee != b->type->pointee) {
    return wrong_operands(op, a, b, at);
  }
  if (common->pointee->bytes == 0) return fail(typed::kIncompletePointee, at, typed::spelling(*common));
  const Type* type = &typed::kLong;
  const Node bytes = elementwise(Opcode::Sub, type, {convert(a, type), convert(b, type)}, range, at);
  return elementwise(Opcode::SDiv, type, {bytes, constant(type, common->pointee->bytes, range)}, range, at);
}

Node Builder::choose(Kind kind, Node condition, Node a, Node b, SourceRange range, SourceRange at) {
  if (kind == Kind::Conditional && a->type == &typed::kVoid && b->type == &typed::kVoid) {
    return make(kind, &typed::kVoid, {}, range, {condition, a, b});
  }
  const Nodes arms = {require_value(a), require_value(b)};
  const Type* type = choose_type(arms, at);
  const std::optional<Shape> shape = common_shape(Nodes{condition, arms[0], arms[1]}, at);
  if (type == nullptr || !shape) return error(range);
  if (condition->is_constant() && a->is_constant() && b->is_constant()) {
    return copy(*convert(condition->bits != 0 ? a : b, type), range);
  }
  type = typed::strengthened(type);
  return make(kind, type, *shape, range, {condition, convert(a, type), convert(b, type)});
}

}  // namespace tilec::check
