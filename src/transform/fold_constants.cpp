#include "transform/fold_constants.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "analysis/integer_facts.h"
#include "ir/float_format.h"

namespace tilec::transform {
namespace {

using analysis::sign_extend;
using ir::Opcode;
using Bits = std::uint64_t;

std::optional<Bits> fold_division(Opcode opcode, Bits a, Bits b, int width) {
  const std::int64_t divisor = sign_extend(b, width);
  if (b == 0) return std::nullopt;
  if (opcode == Opcode::UDiv) return a / b;
  if (opcode == Opcode::URem) return a % b;
  if (divisor == -1 && a == Bits{1} << (width - 1)) return std::nullopt;
  return opcode == Opcode::SDiv ? sign_extend(a, width) / divisor : sign_extend(a, width) % divisor;
}

std::optional<Bits> fold_binary(Opcode opcode, Bits a, Bits b, int width) {
  const std::int64_t signed_a = sign_extend(a, width);
  const std::int64_t signed_b = sign_extend(b, width);
  const bool is_shift = opcode == Opcode::Shl || opcode == Opcode::AShr || opcode == Opcode::LShr;
  if (is_shift && b >= static_cast<Bits>(width)) return std::nullopt;
  switch (opcode) {
      // clang-format off
    case Opcode::Add: return a + b;
    case Opcode::Sub: return a - b;
    case Opcode::Mul: return a * b;
    case Opcode::Shl: return a << b;
    case Opcode::AShr: return signed_a >> b;
    case Opcode::LShr: return a >> b;
    case Opcode::SMin: return std::min(signed_a, signed_b);
    case Opcode::SMax: return std::max(signed_a, signed_b);
    case Opcode::UMin: return std::min(a, b);
    case Opcode::UMax: return std::max(a, b);
    case Opcode::SMulHigh: return static_cast<Bits>(static_cast<__int128>(signed_a) * signed_b >> width);
    case Opcode::UMulHigh: return static_cast<Bits>(static_cast<unsigned __int128>(a) * b >> width);
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::Eq: return a == b;
    case Opcode::Ne: return a != b;
    case Opcode::Slt: return signed_a < signed_b;
    case Opcode::Sle: return signed_a <= signed_b;
    case Opcode::Ult: return a < b;
    case Opcode::Ule: return a <= b;
    // clang-format on
    case Opcode::SDiv:
    case Opcode::UDiv:
    case Opcode::SRem:
    case Opcode::URem:
      return fold_division(opcode, a, b, width);
    default:
      return std::nullopt;
  }
}

std::optional<Bits> fold_unary(Opcode opcode, Bits a, ir::Element from, ir::Element to) {
  const int width = ir::bit_width(from);
  switch (opcode) {
    case Opcode::PopCount:
      return std::popcount(a);
    case Opcode::Clz:
      return std::countl_zero(a) - (64 - width);
    case Opcode::Ctz:
      return std::min(std::countr_zero(a), width);
    case Opcode::SExt:
      return sign_extend(a, width);
    case Opcode::ZExt:
    case Opcode::Narrow:
    case Opcode::Bitcast:
    case Opcode::Assume:
      return a;
    case Opcode::SToF:
      return support::encode_signed(ir::float_format(to), sign_extend(a, width));
    case Opcode::UToF:
      return support::encode_unsigned(ir::float_format(to), a);
    case Opcode::FConvert: {
      const double number = support::decode_float(ir::float_format(from), a);
      if (std::isnan(number)) return std::nullopt;
      return support::encode_float(ir::float_format(to), number);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Bits> fold_constants(const ir::Op& op, std::span<const Bits> operands) {
  const ir::Element from = op.operands[0]->type.element;
  if (operands.size() == 1) return fold_unary(op.opcode, operands[0], from, op.result()->type.element);
  if (operands.size() == 2) return fold_binary(op.opcode, operands[0], operands[1], ir::bit_width(from));
  return std::nullopt;
}

}  // namespace tilec::transform
