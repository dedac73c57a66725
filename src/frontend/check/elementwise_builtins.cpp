#include <algorithm>

#include "frontend/check/builtins.h"
#include "frontend/check/checker.h"

namespace tilec::check {

namespace {

using ir::Opcode;
using Operator = syntax::BinaryOperator;

constexpr int row(auto variant) { return static_cast<int>(variant); }

/// Null if all are arithmetic.
Node first_not_arithmetic(const Nodes& arguments) {
  const auto found = std::ranges::find_if(arguments, [](Node node) { return !node->type->is_arithmetic(); });
  return found != arguments.end() ? *found : nullptr;
}

Opcode extreme_opcode(bool is_max, const Type& type) {
  if (type.is_bool()) return is_max ? Opcode::Or : Opcode::And;
  if (type.is_floating()) return is_max ? Opcode::FMax : Opcode::FMin;
  if (type.is_unsigned) return is_max ? Opcode::UMax : Opcode::UMin;
  return is_max ? Opcode::SMax : Opcode::SMin;
}

Node extreme(const BuiltinCall& call, bool is_max, const Type* type, Node a, Node b) {
  const Nodes operands = {call.build.convert(a, type), call.build.convert(b, type)};
  if (!type->is_float8())
    return call.build.elementwise(extreme_opcode(is_max, *type), type, operands, call.range, call.range);
  return call.checker.call_library(is_max ? "__builtin_float8_max" : "__builtin_float8_min", operands, call.range);
}

Node check_extreme(const BuiltinCall& call) {
  if (const Node wrong = first_not_arithmetic(call.arguments)) return call.wrong(wrong, "numbers");
  const Type* type = call.build.choose_type(call.arguments, call.range);
  return extreme(call, call.variant<bool>(), type, call.arguments[0], call.arguments[1]);
}

Node check_clamp(const BuiltinCall& call) {
  if (const Node wrong = first_not_arithmetic(call.arguments)) return call.wrong(wrong, "numbers");
  const Type* type = call.build.choose_type(call.arguments, call.range);
  return extreme(call, false, type, extreme(call, true, type, call.arguments[0], call.arguments[1]), call.arguments[2]);
}

Node check_abs(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  const Type* type = x->type;
  if (!type->is_arithmetic()) return call.wrong(x, "a number");
  if (type->is_float8()) return call.checker.call_library("__builtin_float8_abs", {x}, call.range);
  if (type->is_floating()) return call.build.elementwise(Opcode::FAbs, type, {x}, call.range, call.range);
  return type->is_unsigned ? x : call.checker.call_library("__builtin_signed_abs", {x}, call.range);
}

Node check_select(const BuiltinCall& call) {
  const Nodes& arguments = call.arguments;
  return call.build.choose(Kind::Select, call.build.to_bool(arguments[0]), arguments[1], arguments[2], call.range,
                           call.range);
}

Node check_bits(const BuiltinCall& call) {
  const Node x = call.arguments[0];
  if (!x->type->is_integer()) return call.wrong(x, "an integer");
  const auto opcode = call.variant<Opcode>();
  const Node result = call.build.elementwise(opcode, x->type, {x}, call.range, call.range);
  return opcode == Opcode::BitReverse ? result : call.build.convert(result, &typed::kInt);
}

Node check_mulhi(const BuiltinCall& call) {
  for (const Node argument : call.arguments) {
    if (!argument->type->is_integer()) return call.wrong(argument, "integers");
  }
  const Type* type = call.build.choose_type(call.arguments, call.range);
  return call.build.elementwise(
      type->is_unsigned ? Opcode::UMulHigh : Opcode::SMulHigh, type,
      {call.build.convert(call.arguments[0], type), call.build.convert(call.arguments[1], type)}, call.range,
      call.range);
}

Node check_operator(const BuiltinCall& call) {
  const auto op = call.variant<Operator>();
  const Node a = call.arguments[0];
  const Node b = call.arguments[1];
  if (op != Operator::LogicalAnd && op != Operator::LogicalOr) return call.build.binary(op, a, b, call.range);
  return call.build.binary(op == Operator::LogicalAnd ? Operator::BitAnd : Operator::BitOr, call.build.to_bool(a),
                           call.build.to_bool(b), call.range);
}

const Type* math_type(const BuiltinCall& call) {
  if (call.name != call.builtin.name) return &typed::kFloat;
  const Type* type = &typed::kWeak;
  for (const Node argument : call.arguments) {
    if (argument->type->is_floating()) type = typed::common_arithmetic_type(type, argument->type);
  }
  return typed::strengthened(type);
}

Node check_math(const BuiltinCall& call) {
  if (const Node wrong = first_not_arithmetic(call.arguments)) return call.wrong(wrong, "numbers");
  const auto opcode = call.variant<Opcode>();
  const Type* type = math_type(call);
  const ir::Form form = ir::info(opcode).form;
  const bool takes_any_width = form == ir::Form::FloatUnary || form == ir::Form::FloatBinary;
  const Type* computed = takes_any_width || type == &typed::kDouble ? type : &typed::kFloat;
  Nodes operands;
  for (const Node argument : call.arguments) {
    operands.push_back(call.build.convert(call.build.convert(argument, type), computed));
  }
  return call.build.convert(call.build.elementwise(opcode, computed, operands, call.range, call.range), type);
}

constexpr Builtin kElementwise[] = {
    {"min", 2, 2, check_extreme, row(false)},
    {"max", 2, 2, check_extreme, row(true)},
    {"clamp", 3, 3, check_clamp},
    {"abs", 1, 1, check_abs},
    {"select", 3, 3, check_select},
    {"popcount", 1, 1, check_bits, row(Opcode::PopCount)},
    {"clz", 1, 1, check_bits, row(Opcode::Clz)},
    {"ctz", 1, 1, check_bits, row(Opcode::Ctz)},
    {"bit_reverse", 1, 1, check_bits, row(Opcode::BitReverse)},
    {"mulhi", 2, 2, check_mulhi},
    {"add", 2, 2, check_operator, row(Operator::Add)},
    {"mul", 2, 2, check_operator, row(Operator::Multiply)},
    {"bit_and", 2, 2, check_operator, row(Operator::BitAnd)},
    {"bit_or", 2, 2, check_operator, row(Operator::BitOr)},
    {"bit_xor", 2, 2, check_operator, row(Operator::BitXor)},
    {"logical_and", 2, 2, check_operator, row(Operator::LogicalAnd)},
    {"logical_or", 2, 2, check_operator, row(Operator::LogicalOr)},
};

constexpr Builtin math(std::string_view name, Opcode opcode, std::size_t count = 1) {
  return {name, count, count, check_math, row(opcode)};
}

constexpr Builtin kMath[] = {
    math("fabs", Opcode::FAbs),
    math("fmin", Opcode::FMin, 2),
    math("fmax", Opcode::FMax, 2),
    math("floor", Opcode::Floor),
    math("ceil", Opcode::Ceil),
    math("trunc", Opcode::Trunc),
    math("round", Opcode::Round),
    math("rint", Opcode::Rint),
    math("fma", Opcode::Fma, 3),
    math("fmod", Opcode::FMod, 2),
    math("copysign", Opcode::CopySign, 2),
    math("sqrt", Opcode::Sqrt),
    math("rsqrt", Opcode::Rsqrt),
    math("exp", Opcode::Exp),
    math("exp2", Opcode::Exp2),
    math("expm1", Opcode::Expm1),
    math("log", Opcode::Log),
    math("log2", Opcode::Log2),
    math("log1p", Opcode::Log1p),
    math("sin", Opcode::Sin),
    math("cos", Opcode::Cos),
    math("tan", Opcode::Tan),
    math("tanh", Opcode::Tanh),
    math("sigmoid", Opcode::Sigmoid),
    math("erf", Opcode::Erf),
    math("pow", Opcode::Pow, 2),
    math("atan2", Opcode::Atan2, 2),
};

}  // namespace

std::span<const Builtin> elementwise_builtins() { return kElementwise; }
std::span<const Builtin> math_builtins() { return kMath; }

std::optional<Opcode> single_operation(const Builtin& builtin, const Type& type) {
  if (!type.is_arithmetic() || type.is_float8()) return std::nullopt;
  if (builtin.check == check_extreme) return extreme_opcode(builtin.variant != 0, type);
  if (builtin.check != check_operator) return std::nullopt;
  const auto only_if = [](bool holds, Opcode opcode) { return holds ? std::optional(opcode) : std::nullopt; };
  switch (static_cast<Operator>(builtin.variant)) {
    case Operator::Add:
      return type.is_bool() ? Opcode::Or : type.is_floating() ? Opcode::FAdd : Opcode::Add;
    case Operator::Multiply:
      return type.is_bool() ? Opcode::And : type.is_floating() ? Opcode::FMul : Opcode::Mul;
    case Operator::BitAnd:
      return only_if(!type.is_floating(), Opcode::And);
    case Operator::BitOr:
      return only_if(!type.is_floating(), Opcode::Or);
    case Operator::BitXor:
      return only_if(!type.is_floating(), Opcode::Xor);
    case Operator::LogicalAnd:
      return only_if(type.is_bool(), Opcode::And);
    default:
      return only_if(type.is_bool(), Opcode::Or);
  }
}

}  // namespace tilec::check
