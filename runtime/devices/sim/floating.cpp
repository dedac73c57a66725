// Floating-point arithmetic. An IEEE operation of two operands rounds the same through `double` as directly, so the
// narrow formats share one slow path; `float` has its own loops where speed matters.

#include <llvm/ADT/FloatingPointMode.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Operator.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "runtime/devices/sim/translate.h"

namespace tilec::devices::sim {
namespace {

using llvm::Instruction;
using Function = double (*)(double, double);

/// Emits `emit_one(a, b)` for each element of the first two operands, or of the first twice if it is alone.
template <typename Emit>
Registers for_each_element(Translator& translator, const Instruction& instruction, Emit emit_one) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const unsigned count = call != nullptr ? call->arg_size() : instruction.getNumOperands();
  Registers result = translator.operand(0);
  const Registers second = count > 1 ? translator.operand(1) : result;
  for (std::size_t at = 0; at < result.size(); ++at) result[at] = emit_one(result[at], second[at % second.size()]);
  return result;
}

Format operand_format(const Translator& translator, const Instruction& instruction) {
  return format_of(translator, instruction.getOperand(0)->getType());
}

Register flush_if_allowed(Translator& translator, Format format, Register value) {
  if (format != Format::Float || !translator.flushes_floats()) return value;
  return translator.map([](Bits a) { return flush(Format::Float, a); }, value);
}

/// Emits `compute`, from the bits of two elements to those of one, with the flushing that the kernel allows.
template <typename Compute>
Registers map_bits(Translator& translator, const Instruction& instruction, Compute compute) {
  const Format format = operand_format(translator, instruction);
  return for_each_element(translator, instruction, [&](Register a, Register b) {
    const Register result =
        translator.map(compute, flush_if_allowed(translator, format, a), flush_if_allowed(translator, format, b));
    return instruction.getType()->getScalarType()->isFloatTy() ? flush_if_allowed(translator, Format::Float, result)
                                                               : result;
  });
}

Registers map_exact(Translator& translator, const Instruction& instruction, Function function) {
  const Format format = operand_format(translator, instruction);
  return map_bits(translator, instruction, [format, function](Bits a, Bits b) {
    return encode(format, function(decode(format, a), decode(format, b)));
  });
}

template <typename Operation>
Registers map_arithmetic(Translator& translator, const Instruction& instruction) {
  if (operand_format(translator, instruction) == Format::Float) {
    return map_bits(translator, instruction,
                    [](Bits a, Bits b) { return bits_of(Operation()(as_float(a), as_float(b))); });
  }
  return map_exact(translator, instruction, [](double a, double b) { return Operation()(a, b); });
}

/// For what the back ends turn into an approximating instruction when it is on `float`.
Registers map_approximate(Translator& translator, const Instruction& instruction, Function function, double ulps) {
  if (operand_format(translator, instruction) != Format::Float) return map_exact(translator, instruction, function);
  const Approximation approximation{.exact = function, .ulps = ulps, .flushes = translator.flushes_floats()};
  return for_each_element(translator, instruction,
                          [&](Register a, Register b) { return emit_approximation(translator, approximation, a, b); });
}

/// The error that an instruction's flags and metadata allow, in units in the last place.
double allowed_error(const Instruction& instruction, double if_approximate) {
  return instruction.hasApproxFunc() ? if_approximate : llvm::cast<llvm::FPMathOperator>(instruction).getFPAccuracy();
}

Registers map_maybe_approximate(Translator& translator, const Instruction& instruction, Function function) {
  const double ulps = allowed_error(instruction, 2);
  return ulps >= 1 ? map_approximate(translator, instruction, function, ulps)
                   : map_exact(translator, instruction, function);
}

Registers compare(Translator& translator, const llvm::FCmpInst& comparison) {
  // A predicate is a set of the four outcomes: equal, greater, less, unordered.
  const unsigned outcomes = comparison.getPredicate();
  return map_bits(translator, comparison, [outcomes, format = operand_format(translator, comparison)](Bits a, Bits b) {
    const double x = decode(format, a);
    const double y = decode(format, b);
    return (outcomes & (x == y ? 1U : x > y ? 2U : x < y ? 4U : 8U)) != 0;
  });
}

Registers convert_format(Translator& translator, const Instruction& cast) {
  const Format from = operand_format(translator, cast);
  const Format to = format_of(translator, cast.getType());
  return map_bits(translator, cast, [from, to](Bits a, Bits /*again*/) { return encode(to, decode(from, a)); });
}

Registers convert_from_integer(Translator& translator, const Instruction& cast, bool is_signed) {
  const unsigned width = translator.element_width(cast.getOperand(0)->getType());
  if (width > 64) translator.refuse();
  const auto convert = [width, is_signed, to = format_of(translator, cast.getType())](Bits a) {
    const bool is_negative = is_signed && sign_extend(a, width) < 0;
    const Bits magnitude = is_negative ? -a & low_bits(width) : a;
    const auto high = static_cast<double>(magnitude & ~low_bits(32));
    const auto low = static_cast<double>(magnitude & low_bits(32));
    const double value = to == Format::Double ? high + low : add_to_odd(high, low);
    return encode(to, is_negative ? -value : value);
  };
  return for_each_element(translator, cast, [&](Register a, Register) { return translator.map(convert, a); });
}

/// Out of range the plain casts give poison, and the intrinsics saturate.
Registers convert_to_integer(Translator& translator, const Instruction& cast, bool is_signed) {
  const unsigned width = translator.element_width(cast.getType());
  if (width > 64) translator.refuse();
  const bool saturates = llvm::isa<llvm::CallInst>(cast);
  const double limit = std::ldexp(1.0, static_cast<int>(is_signed ? width - 1 : width));
  const auto convert = [=, from = operand_format(translator, cast)](Bits a) -> Bits {
    const double value = std::trunc(decode(from, a));
    const Bits most = low_bits(is_signed ? width - 1 : width);
    if (value < limit && value >= (is_signed ? -limit : 0)) {
      return (value < 0 ? -static_cast<Bits>(-value) : static_cast<Bits>(value)) & low_bits(width);
    }
    if (!saturates) return kGarbage & low_bits(width);
    return value > 0 ? most : value < 0 && is_signed ? most + 1 : 0;
  };
  return for_each_element(translator, cast, [&](Register a, Register) { return translator.map(convert, a); });
}

/// The sign becomes the first operand's if it `keeps`, the second's if it `copies`, else plus; then it `flips` or not.
Registers edit_sign(Translator& translator, const Instruction& instruction, bool keeps, bool copies, bool flips) {
  const Bits sign = sign_bit(operand_format(translator, instruction));
  const auto edit = [kept = keeps ? ~Bits{0} : ~sign, copied = copies ? sign : 0, flipped = flips ? sign : 0](
                        Bits a, Bits b) { return ((a & kept) | (b & copied)) ^ flipped; };
  return for_each_element(translator, instruction, [&](Register a, Register b) { return translator.map(edit, a, b); });
}

Register emit_fused(Translator& translator, Format format, Register a, Register b, Register c) {
  if (format == Format::Float) {
    return translator.map(
        [](Bits x, Bits y, Bits z) { return bits_of(std::fma(as_float(x), as_float(y), as_float(z))); }, a, b, c);
  }
  const auto fuse = [format](Bits x, Bits y, Bits z) {
    if (format == Format::Double) return bits_of(std::fma(as_double(x), as_double(y), as_double(z)));
    return encode(format, add_to_odd(decode(format, x) * decode(format, y), decode(format, z)));
  };
  return translator.map(fuse, a, b, c);
}

Registers multiply_add(Translator& translator, const llvm::CallInst& call) {
  const Format format = operand_format(translator, call);
  const auto flushed = [&](Register value) { return flush_if_allowed(translator, format, value); };
  Registers result = translator.operand(0);
  for (auto [a, b, c] : llvm::zip(result, translator.operand(1), translator.operand(2))) {
    a = flushed(emit_fused(translator, format, flushed(a), flushed(b), flushed(c)));
  }
  return result;
}

llvm::FPClassTest classify(Format format, Bits bits) {
  const Bits magnitude = bits & ~sign_bit(format);
  const Bits infinity = infinity_bits(format);
  if (magnitude > infinity) return (bits >> (mantissa_bits(format) - 1) & 1) != 0 ? llvm::fcQNan : llvm::fcSNan;
  const llvm::FPClassTest either = magnitude == infinity         ? llvm::fcInf
                                   : (magnitude & infinity) != 0 ? llvm::fcNormal
                                   : magnitude != 0              ? llvm::fcSubnormal
                                                                 : llvm::fcZero;
  return either & (magnitude != bits ? llvm::fcNegative : llvm::fcPositive);
}

Registers test_class(Translator& translator, const llvm::CallInst& call) {
  const auto test = [format = operand_format(translator, call)](Bits a, Bits classes) {
    return (static_cast<Bits>(classify(format, a)) & classes) != 0;
  };
  return for_each_element(translator, call, [&](Register a, Register b) { return translator.map(test, a, b); });
}

Registers scale_by_power_of_two(Translator& translator, const llvm::CallInst& call) {
  const Format format = operand_format(translator, call);
  const auto scale = [format, width = translator.element_width(call.getArgOperand(1)->getType())](Bits a, Bits b) {
    constexpr std::int64_t kPastEveryRange = 1 << 12;
    const std::int64_t exponent = std::clamp(sign_extend(b, width), -kPastEveryRange, kPastEveryRange);
    return encode(format, std::ldexp(decode(format, a), static_cast<int>(exponent)));
  };
  return for_each_element(translator, call, [&](Register a, Register b) {
    return flush_if_allowed(translator, format, translator.map(scale, flush_if_allowed(translator, format, a), b));
  });
}

Registers split_exponent(Translator& translator, const llvm::CallInst& call) {
  const Format format = operand_format(translator, call);
  const auto exponent_of =
      [format, mask = low_bits(translator.element_width(call.getType()->getStructElementType(1)))](Bits a) {
        int exponent = 0;
        std::frexp(decode(format, a), &exponent);
        return static_cast<Bits>(exponent) & mask;
      };
  Registers result = map_exact(translator, call, [](double a, double) {
    int exponent = 0;
    return std::frexp(a, &exponent);
  });
  for (const Register element : translator.operand(0)) result.push_back(translator.map(exponent_of, element));
  return result;
}

Function exact_function(llvm::Intrinsic::ID id) {
  namespace intrinsic = llvm::Intrinsic;
  // clang-format off
  switch (id) {
    case intrinsic::canonicalize: return [](double a, double) { return a; };
    case intrinsic::ceil: return [](double a, double) { return std::ceil(a); };
    case intrinsic::floor: return [](double a, double) { return std::floor(a); };
    case intrinsic::trunc: return [](double a, double) { return std::trunc(a); };
    case intrinsic::round: return [](double a, double) { return std::round(a); };
    case intrinsic::nearbyint:
    case intrinsic::rint:
    case intrinsic::roundeven: return [](double a, double) { return std::rint(a); };
    case intrinsic::minnum:
    case intrinsic::minimumnum: return minimum_number<double>;
    case intrinsic::maxnum:
    case intrinsic::maximumnum: return maximum_number<double>;
    case intrinsic::minimum: return [](double a, double b) { return std::isunordered(a, b) ? a + b : minimum_number(a, b); };
    case intrinsic::maximum: return [](double a, double b) { return std::isunordered(a, b) ? a + b : maximum_number(a, b); };
    default: return nullptr;
  }
  // clang-format on
}

Function reducing_function(llvm::Intrinsic::ID id) {
  namespace intrinsic = llvm::Intrinsic;
  // clang-format off
  switch (id) {
    case intrinsic::vector_reduce_fadd: return [](double a, double b) { return a + b; };
    case intrinsic::vector_reduce_fmul: return [](double a, double b) { return a * b; };
    case intrinsic::vector_reduce_fmin: return exact_function(intrinsic::minnum);
    case intrinsic::vector_reduce_fmax: return exact_function(intrinsic::maxnum);
    case intrinsic::vector_reduce_fminimum: return exact_function(intrinsic::minimum);
    case intrinsic::vector_reduce_fmaximum: return exact_function(intrinsic::maximum);
    default: return nullptr;
  }
  // clang-format on
}

/// Combines a starting value, if there is one, and a vector's elements from left to right.
Registers reduce(Translator& translator, const llvm::CallInst& call, Function function) {
  Registers values;
  for (const llvm::Value* operand : call.args()) values.append(translator.value(operand));
  const auto combine = [function, format = format_of(translator, call.getType())](Bits a, Bits b) {
    return encode(format, function(decode(format, a), decode(format, b)));
  };
  Register total = values[0];
  for (const Register value : llvm::drop_begin(values)) total = translator.map(combine, total, value);
  return {total};
}

/// The functions that a back end builds from the hardware's exp2 and log2. It has none for `double`.
Result translate_transcendental(Translator& translator, const llvm::CallInst& call) {
  const bool is_amd = translator.gpu().vendor == Vendor::Amd;
  const auto emit = [&](bool is_supported, Function function, double ulps) {
    translator.require_support(is_supported && operand_format(translator, call) != Format::Double);
    return map_approximate(translator, call, function, ulps);
  };
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::exp2:
      return emit(true, [](double a, double) { return std::exp2(a); }, is_amd ? 1 : 2);
    case llvm::Intrinsic::log2:
      return emit(is_amd, [](double a, double) { return std::log2(a); }, 1);
    case llvm::Intrinsic::exp:
      return emit(is_amd, [](double a, double) { return std::exp(a); }, 2);
    case llvm::Intrinsic::log:
      return emit(is_amd, [](double a, double) { return std::log(a); }, 2);
    default:
      return std::nullopt;
  }
}

}  // namespace

Format format_of(const Translator& translator, llvm::Type* type) {
  type = type->getScalarType();
  if (type->isHalfTy()) return Format::Half;
  if (type->isBFloatTy()) return Format::Bfloat;
  if (type->isFloatTy()) return Format::Float;
  if (!type->isDoubleTy()) translator.refuse("its type is unknown");
  return Format::Double;
}

Register emit_approximation(Translator& translator, const Approximation& approximation, Register a, Register b) {
  const auto compute = [approximation](Bits x, Bits y) {
    const auto flushed = [&](Bits bits) { return approximation.flushes ? flush(Format::Float, bits) : bits; };
    const double exact = approximation.exact(as_float(flushed(x)), as_float(flushed(y)));
    return flushed(approximate(exact, x << 32 | y, approximation.ulps, approximation.absolute));
  };
  return translator.map(compute, a, b);
}

Result translate_floating_instruction(Translator& translator, const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::FAdd:
      return map_arithmetic<std::plus<>>(translator, instruction);
    case Instruction::FSub:
      return map_arithmetic<std::minus<>>(translator, instruction);
    case Instruction::FMul:
      return map_arithmetic<std::multiplies<>>(translator, instruction);
    case Instruction::FDiv:
      return map_maybe_approximate(translator, instruction, [](double a, double b) { return a / b; });
    case Instruction::FRem:
      translator.refuse("the back ends compute it inexactly");
    case Instruction::FNeg:
      return edit_sign(translator, instruction, true, false, true);
    case Instruction::FCmp:
      return compare(translator, llvm::cast<llvm::FCmpInst>(instruction));
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      return convert_format(translator, instruction);
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      return convert_from_integer(translator, instruction, instruction.getOpcode() == Instruction::SIToFP);
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      return convert_to_integer(translator, instruction, instruction.getOpcode() == Instruction::FPToSI);
    default:
      return std::nullopt;
  }
}

Result translate_floating_intrinsic(Translator& translator, const llvm::CallInst& call) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (const Function function = exact_function(id)) return map_exact(translator, call, function);
  if (const Function function = reducing_function(id)) return reduce(translator, call, function);
  switch (id) {
    case llvm::Intrinsic::fma:
    case llvm::Intrinsic::fmuladd:
      return multiply_add(translator, call);
    case llvm::Intrinsic::fabs:
    case llvm::Intrinsic::copysign:
      return edit_sign(translator, call, false, id == llvm::Intrinsic::copysign, false);
    case llvm::Intrinsic::sqrt:
      return map_maybe_approximate(translator, call, [](double a, double) { return std::sqrt(a); });
    case llvm::Intrinsic::is_fpclass:
      return test_class(translator, call);
    case llvm::Intrinsic::ldexp:
      return scale_by_power_of_two(translator, call);
    case llvm::Intrinsic::frexp:
      return split_exponent(translator, call);
    case llvm::Intrinsic::fptosi_sat:
    case llvm::Intrinsic::fptoui_sat:
      return convert_to_integer(translator, call, id == llvm::Intrinsic::fptosi_sat);
    default:
      return translate_transcendental(translator, call);
  }
}

}  // namespace tilec::devices::sim
