#include "frontend/typed/constants.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/float_format.h"
#include "support/float_format.h"

namespace tilec::typed {

namespace {

using ir::Opcode;

int width_of(const Type& type) { return ir::bit_width(type.element); }

std::uint64_t wrap(std::uint64_t bits, const Type& type) {
  const int spare = 64 - width_of(type);
  if (type.is_unsigned) return bits << spare >> spare;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << spare) >> spare);
}

std::uint64_t rounded(double real, const Type& type) {
  return bits_of(support::round_to(ir::float_format(type.element), real));
}

std::uint64_t saturate(double real, const Type& type) {
  if (std::isnan(real)) return 0;
  const double past_greatest = std::ldexp(1.0, width_of(type) - (type.is_unsigned ? 0 : 1));
  if (real >= past_greatest) return greatest_of(type);
  if (real <= (type.is_unsigned ? 0.0 : -past_greatest)) return least_of(type);
  return type.is_unsigned ? static_cast<std::uint64_t>(real)
                          : static_cast<std::uint64_t>(static_cast<std::int64_t>(real));
}

// A double has over twice the bits of any narrower format, so rounding its result again is rounding once.
std::optional<std::uint64_t> fold_floating(Opcode opcode, const Type& type, double a, double b) {
  switch (opcode) {
    case Opcode::FAdd:
      return rounded(a + b, type);
    case Opcode::FSub:
      return rounded(a - b, type);
    case Opcode::FMul:
      return rounded(a * b, type);
    case Opcode::FDiv:
      return rounded(a / b, type);
    case Opcode::FMin:
      return bits_of(std::fmin(a, b));
    case Opcode::FMax:
      return bits_of(std::fmax(a, b));
    case Opcode::FNeg:
      return bits_of(-a);
    case Opcode::FAbs:
      return bits_of(std::fabs(a));
    case Opcode::FEq:
      return a == b;
    case Opcode::FNe:
      return a != b;
    case Opcode::FLt:
      return a < b;
    case Opcode::FLe:
      return a <= b;
    default:
      return std::nullopt;
  }
}

std::optional<std::uint64_t> fold_integer(Opcode opcode, const Type& type, std::uint64_t a, std::uint64_t b) {
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  switch (opcode) {
    case Opcode::Add:
      return a + b;
    case Opcode::Sub:
      return a - b;
    case Opcode::Mul:
      return a * b;
    case Opcode::SDiv:
      return signed_a / signed_b;
    case Opcode::UDiv:
      return a / b;
    case Opcode::SRem:
      return signed_a % signed_b;
    case Opcode::URem:
      return a % b;
    case Opcode::Shl:
      return a << b;
    case Opcode::AShr:
      return signed_a >> b;
    case Opcode::LShr:
      return a >> b;
    case Opcode::SMin:
      return std::min(signed_a, signed_b);
    case Opcode::SMax:
      return std::max(signed_a, signed_b);
    case Opcode::UMin:
      return std::min(a, b);
    case Opcode::UMax:
      return std::max(a, b);
    case Opcode::And:
      return a & b;
    case Opcode::Or:
      return a | b;
    case Opcode::Xor:
      return a ^ b;
    case Opcode::Clz:
      return std::min(std::countl_zero(a << (64 - width_of(type))), width_of(type));
    case Opcode::Eq:
      return a == b;
    case Opcode::Ne:
      return a != b;
    case Opcode::Slt:
      return signed_a < signed_b;
    case Opcode::Sle:
      return signed_a <= signed_b;
    case Opcode::Ult:
      return a < b;
    case Opcode::Ule:
      return a <= b;
    default:
      return std::nullopt;
  }
}

}  // namespace

double real_of(std::uint64_t bits) { return std::bit_cast<double>(bits); }
std::uint64_t bits_of(double real) { return std::bit_cast<std::uint64_t>(real); }

std::uint64_t greatest_of(const Type& type) {
  return ~std::uint64_t{0} >> (64 - width_of(type) + (type.is_unsigned ? 0 : 1));
}
std::uint64_t least_of(const Type& type) { return type.is_unsigned ? 0 : ~greatest_of(type); }

std::uint64_t convert_constant(std::uint64_t bits, const Type& from, const Type& to) {
  if (to.is_bool()) return from.is_floating() ? real_of(bits) != 0 : bits != 0;
  if (to.is_integer()) return from.is_floating() ? saturate(real_of(bits), to) : wrap(bits, to);
  if (from.is_floating()) return rounded(real_of(bits), to);
  const support::FloatFormat format = ir::float_format(to.element);
  const std::uint64_t pattern = from.is_unsigned ? support::encode_unsigned(format, bits)
                                                 : support::encode_signed(format, static_cast<std::int64_t>(bits));
  return bits_of(support::decode_float(format, pattern));
}

bool holds_exactly(std::uint64_t bits, const Type& from, const Type& to) {
  const double before = real_of(convert_constant(bits, from, kDouble));
  const double after = real_of(convert_constant(convert_constant(bits, from, to), to, kDouble));
  return before == after || (std::isnan(before) && std::isnan(after));
}

std::uint64_t encode_constant(std::uint64_t bits, const Type& type) {
  return type.is_floating() ? support::encode_float(ir::float_format(type.element), real_of(bits)) : bits;
}

std::optional<std::uint64_t> fold(Opcode opcode, const Type& type, std::uint64_t a, std::uint64_t b) {
  if (type.is_floating()) return fold_floating(opcode, type, real_of(a), real_of(b));
  const std::optional<std::uint64_t> result = fold_integer(opcode, type, a, b);
  return result ? std::optional(wrap(*result, type)) : std::nullopt;
}

}  // namespace tilec::typed
