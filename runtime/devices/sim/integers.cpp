// Integer arithmetic. The common operations on up to 64 bits are plain loops; the rest go through llvm::APInt.

#include <llvm/ADT/APInt.h>
#include <llvm/IR/Intrinsics.h>

#include <cstddef>
#include <functional>
#include <utility>

#include "runtime/devices/sim/translate.h"

namespace tilec::devices::sim {
namespace {

using llvm::APInt;
using llvm::Instruction;

using Operands = llvm::ArrayRef<APInt>;
using Operation = std::function<APInt(Operands)>;

/// What an operation gives where LLVM leaves it undefined, so that code which relies on the host's or the hardware's
/// answer goes wrong here.
APInt garbage(const APInt& like) { return APInt(64, kGarbage).zextOrTrunc(like.getBitWidth()); }

/// Applies an operation to elements of `width` bits, for one of `result_width`.
Registers emit_general(Translator& translator, llvm::ArrayRef<Register> inputs, unsigned width, unsigned result_width,
                       Operation operation) {
  auto action = [width, operation = std::move(operation)](Warp& warp) {
    const unsigned words = APInt::getNumWords(width);
    llvm::SmallVector<APInt, 3> operands(warp.step().inputs / words);
    llvm::SmallVector<Bits, 2> bits(words);
    for_each_lane(warp.active(), [&](unsigned lane) {
      for (unsigned index = 0; index < operands.size(); ++index) {
        for (unsigned word = 0; word < words; ++word) bits[word] = warp.input(index * words + word)[lane];
        operands[index] = APInt(width, bits);
      }
      const APInt result = operation(operands);
      for (unsigned word = 0; word < result.getNumWords(); ++word) warp.output(word)[lane] = result.getRawData()[word];
    });
  };
  return translator.emit(inputs, APInt::getNumWords(result_width), std::move(action));
}

/// The same, for each element of an instruction's first `count` operands.
Registers map_general(Translator& translator, const Instruction& instruction, unsigned count, unsigned result_width,
                      const Operation& operation) {
  const unsigned width = translator.element_width(instruction.getOperand(0)->getType());
  const unsigned words = APInt::getNumWords(width);
  llvm::SmallVector<Registers, 3> operands;
  for (unsigned index = 0; index < count; ++index) operands.push_back(translator.operand(index));
  Registers result;
  for (std::size_t at = 0; at < operands[0].size(); at += words) {
    Registers inputs;
    for (const Registers& operand : operands) inputs.append(operand.begin() + at, operand.begin() + at + words);
    result.append(emit_general(translator, inputs, width, result_width, operation));
  }
  return result;
}

template <typename Compute>
Registers map_narrow(Translator& translator, Compute compute) {
  Registers result = translator.operand(0);
  for (auto [a, b] : llvm::zip(result, translator.operand(1))) a = translator.map(compute, a, b);
  return result;
}

Result translate_narrow_binary(Translator& translator, unsigned opcode, unsigned width) {
  const Bits mask = low_bits(width);
  switch (opcode) {
    case Instruction::Add:
      return map_narrow(translator, [mask](Bits a, Bits b) { return (a + b) & mask; });
    case Instruction::Sub:
      return map_narrow(translator, [mask](Bits a, Bits b) { return (a - b) & mask; });
    case Instruction::Mul:
      return map_narrow(translator, [mask](Bits a, Bits b) { return a * b & mask; });
    case Instruction::And:
      return map_narrow(translator, std::bit_and<Bits>());
    case Instruction::Or:
      return map_narrow(translator, std::bit_or<Bits>());
    case Instruction::Xor:
      return map_narrow(translator, std::bit_xor<Bits>());
    case Instruction::Shl:
      return map_narrow(translator, [=](Bits a, Bits b) { return (b < width ? a << b : kGarbage) & mask; });
    case Instruction::LShr:
      return map_narrow(translator, [=](Bits a, Bits b) { return b < width ? a >> b : kGarbage & mask; });
    case Instruction::AShr:
      return map_narrow(translator, [=](Bits a, Bits b) {
        return (b < width ? static_cast<Bits>(sign_extend(a, width) >> b) : kGarbage) & mask;
      });
    default:
      return std::nullopt;
  }
}

Operation binary_operation(unsigned opcode) {
  const auto divide = [](APInt (APInt::*member)(const APInt&) const) -> Operation {
    return [member](Operands x) { return x[1].isZero() ? garbage(x[0]) : (x[0].*member)(x[1]); };
  };
  const auto shift = [](APInt (APInt::*member)(const APInt&) const) -> Operation {
    return [member](Operands x) { return x[1].uge(x[0].getBitWidth()) ? garbage(x[0]) : (x[0].*member)(x[1]); };
  };
  // clang-format off
  switch (opcode) {
    case Instruction::Add: return [](Operands x) { return x[0] + x[1]; };
    case Instruction::Sub: return [](Operands x) { return x[0] - x[1]; };
    case Instruction::Mul: return [](Operands x) { return x[0] * x[1]; };
    case Instruction::And: return [](Operands x) { return x[0] & x[1]; };
    case Instruction::Or: return [](Operands x) { return x[0] | x[1]; };
    case Instruction::Xor: return [](Operands x) { return x[0] ^ x[1]; };
    case Instruction::UDiv: return divide(&APInt::udiv);
    case Instruction::SDiv: return divide(&APInt::sdiv);
    case Instruction::URem: return divide(&APInt::urem);
    case Instruction::SRem: return divide(&APInt::srem);
    case Instruction::Shl: return shift(&APInt::shl);
    case Instruction::LShr: return shift(&APInt::lshr);
    case Instruction::AShr: return shift(&APInt::ashr);
    default: return nullptr;
  }
  // clang-format on
}

Registers compare(Translator& translator, const llvm::ICmpInst& comparison) {
  const unsigned width = translator.element_width(comparison.getOperand(0)->getType());
  const llvm::CmpInst::Predicate predicate = comparison.getPredicate();
  if (width > 64) {
    return map_general(translator, comparison, 2, 1,
                       [predicate](Operands x) { return APInt(1, llvm::ICmpInst::compare(x[0], x[1], predicate)); });
  }
  if (comparison.isEquality()) {
    const bool wanted = predicate == llvm::CmpInst::ICMP_EQ;
    return map_narrow(translator, [wanted](Bits a, Bits b) { return (a == b) == wanted; });
  }
  // Flipping the sign bit makes a signed comparison unsigned, and flipping every bit reverses it.
  const bool is_reversed = llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isLE(predicate);
  const Bits flip = (comparison.isSigned() ? Bits{1} << (width - 1) : 0) ^ (is_reversed ? ~Bits{0} : 0);
  const bool wanted = comparison.isStrictPredicate();
  return map_narrow(translator, [flip, wanted](Bits a, Bits b) { return ((a ^ flip) < (b ^ flip)) == wanted; });
}

Registers extend_sign(Translator& translator, const Instruction& cast) {
  const unsigned from = translator.element_width(cast.getOperand(0)->getType());
  const unsigned to = translator.element_width(cast.getType());
  if (to > 64) return map_general(translator, cast, 1, to, [to](Operands x) { return x[0].sext(to); });
  Registers result = translator.operand(0);
  for (Register& element : result) {
    element = translator.map([from, mask = low_bits(to)](Bits a) { return sign_extend(a, from) & mask; }, element);
  }
  return result;
}

APInt counted(const APInt& like, unsigned count) { return {like.getBitWidth(), count}; }

/// An intrinsic's operation and how many operands it reads, if it acts on each element and keeps the type.
std::pair<Operation, unsigned> intrinsic_operation(llvm::Intrinsic::ID id) {
  namespace intrinsic = llvm::Intrinsic;
  // clang-format off
  switch (id) {
    case intrinsic::abs: return {[](Operands x) { return x[0].abs(); }, 1};
    case intrinsic::bitreverse: return {[](Operands x) { return x[0].reverseBits(); }, 1};
    case intrinsic::bswap: return {[](Operands x) { return x[0].byteSwap(); }, 1};
    case intrinsic::ctlz: return {[](Operands x) { return counted(x[0], x[0].countl_zero()); }, 1};
    case intrinsic::cttz: return {[](Operands x) { return counted(x[0], x[0].countr_zero()); }, 1};
    case intrinsic::ctpop: return {[](Operands x) { return counted(x[0], x[0].popcount()); }, 1};
    case intrinsic::smin: return {[](Operands x) { return llvm::APIntOps::smin(x[0], x[1]); }, 2};
    case intrinsic::smax: return {[](Operands x) { return llvm::APIntOps::smax(x[0], x[1]); }, 2};
    case intrinsic::umin: return {[](Operands x) { return llvm::APIntOps::umin(x[0], x[1]); }, 2};
    case intrinsic::umax: return {[](Operands x) { return llvm::APIntOps::umax(x[0], x[1]); }, 2};
    case intrinsic::sadd_sat: return {[](Operands x) { return x[0].sadd_sat(x[1]); }, 2};
    case intrinsic::uadd_sat: return {[](Operands x) { return x[0].uadd_sat(x[1]); }, 2};
    case intrinsic::ssub_sat: return {[](Operands x) { return x[0].ssub_sat(x[1]); }, 2};
    case intrinsic::usub_sat: return {[](Operands x) { return x[0].usub_sat(x[1]); }, 2};
    case intrinsic::ptrmask: return {binary_operation(Instruction::And), 2};
    case intrinsic::fshl: return {[](Operands x) { return llvm::APIntOps::fshl(x[0], x[1], x[2]); }, 3};
    case intrinsic::fshr: return {[](Operands x) { return llvm::APIntOps::fshr(x[0], x[1], x[2]); }, 3};
    default: return {nullptr, 0};
  }
  // clang-format on
}

Operation reduction_operation(llvm::Intrinsic::ID id) {
  namespace intrinsic = llvm::Intrinsic;
  // clang-format off
  switch (id) {
    case intrinsic::vector_reduce_add: return binary_operation(Instruction::Add);
    case intrinsic::vector_reduce_mul: return binary_operation(Instruction::Mul);
    case intrinsic::vector_reduce_and: return binary_operation(Instruction::And);
    case intrinsic::vector_reduce_or: return binary_operation(Instruction::Or);
    case intrinsic::vector_reduce_xor: return binary_operation(Instruction::Xor);
    case intrinsic::vector_reduce_smin: return intrinsic_operation(intrinsic::smin).first;
    case intrinsic::vector_reduce_smax: return intrinsic_operation(intrinsic::smax).first;
    case intrinsic::vector_reduce_umin: return intrinsic_operation(intrinsic::umin).first;
    case intrinsic::vector_reduce_umax: return intrinsic_operation(intrinsic::umax).first;
    default: return nullptr;
  }
  // clang-format on
}

using Overflowing = APInt (APInt::*)(const APInt&, bool&) const;

Overflowing overflowing_operation(llvm::Intrinsic::ID id) {
  // clang-format off
  switch (id) {
    case llvm::Intrinsic::sadd_with_overflow: return &APInt::sadd_ov;
    case llvm::Intrinsic::uadd_with_overflow: return &APInt::uadd_ov;
    case llvm::Intrinsic::ssub_with_overflow: return &APInt::ssub_ov;
    case llvm::Intrinsic::usub_with_overflow: return &APInt::usub_ov;
    case llvm::Intrinsic::smul_with_overflow: return &APInt::smul_ov;
    case llvm::Intrinsic::umul_with_overflow: return &APInt::umul_ov;
    default: return nullptr;
  }
  // clang-format on
}

Registers translate_overflowing(Translator& translator, const llvm::CallInst& call, Overflowing member) {
  const auto part = [&](bool wants_flag, unsigned width) {
    return map_general(translator, call, 2, width, [member, wants_flag](Operands x) {
      bool overflows = false;
      const APInt value = (x[0].*member)(x[1], overflows);
      return wants_flag ? APInt(1, overflows) : value;
    });
  };
  Registers result = part(false, translator.element_width(call.getArgOperand(0)->getType()));
  result.append(part(true, 1));
  return result;
}

}  // namespace

Result translate_integer_instruction(Translator& translator, const Instruction& instruction) {
  if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) return compare(translator, *comparison);
  if (llvm::isa<llvm::SExtInst>(instruction)) return extend_sign(translator, instruction);
  if (!instruction.isBinaryOp() || !instruction.getType()->isIntOrIntVectorTy()) return std::nullopt;
  const unsigned width = translator.element_width(instruction.getType());
  if (width <= 64) {
    if (Result result = translate_narrow_binary(translator, instruction.getOpcode(), width)) return result;
  }
  return map_general(translator, instruction, 2, width, binary_operation(instruction.getOpcode()));
}

Result translate_integer_intrinsic(Translator& translator, const llvm::CallInst& call) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (const Overflowing member = overflowing_operation(id)) return translate_overflowing(translator, call, member);
  if (const auto [operation, count] = intrinsic_operation(id); operation) {
    return map_general(translator, call, count, translator.element_width(call.getType()), operation);
  }
  if (Operation operation = reduction_operation(id)) {
    const unsigned width = translator.element_width(call.getType());
    return emit_general(translator, translator.operand(0), width, width, [operation](Operands elements) {
      APInt total = elements[0];
      for (const APInt& element : elements.drop_front()) total = operation({total, element});
      return total;
    });
  }
  if (id == llvm::Intrinsic::scmp || id == llvm::Intrinsic::ucmp) {
    const unsigned width = translator.element_width(call.getType());
    return map_general(translator, call, 2, width, [width, is_signed = id == llvm::Intrinsic::scmp](Operands x) {
      const bool is_less = is_signed ? x[0].slt(x[1]) : x[0].ult(x[1]);
      return is_less ? APInt::getAllOnes(width) : APInt(width, x[0] != x[1]);
    });
  }
  return std::nullopt;
}

}  // namespace tilec::devices::sim
