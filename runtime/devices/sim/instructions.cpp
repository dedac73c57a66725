// Instructions that only move bits, addresses, and the way to the other families.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "runtime/devices/sim/translate.h"

namespace tilec::devices::sim {
namespace {

using llvm::Instruction;

/// The registers of one element of a vector.
Registers element_of(llvm::ArrayRef<Register> vector, std::size_t count, std::size_t index) {
  const std::size_t stride = vector.size() / count;
  return Registers(vector.slice(index * stride, stride));
}

unsigned element_count(llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

Registers garbage(Translator& translator, llvm::Type* type) { return translator.value(llvm::PoisonValue::get(type)); }

Registers select_each(Translator& translator, Register condition, const Registers& if_true, const Registers& if_false) {
  if (const auto known = translator.constant_in(condition)) return *known != 0 ? if_true : if_false;
  Registers result;
  for (const auto [a, b] : llvm::zip(if_true, if_false)) result.push_back(translator.select(condition, a, b));
  return result;
}

Register is_index(Translator& translator, Register index, Bits wanted) {
  if (const auto known = translator.constant_in(index)) return translator.constant(*known == wanted ? 1 : 0);
  return translator.map([wanted](Bits a) { return a == wanted; }, index);
}

Registers translate_select(Translator& translator) {
  const Registers conditions = translator.operand(0);
  const Registers if_true = translator.operand(1);
  const Registers if_false = translator.operand(2);
  Registers result;
  for (std::size_t at = 0; at < conditions.size(); ++at) {
    result.append(select_each(translator, conditions[at], element_of(if_true, conditions.size(), at),
                              element_of(if_false, conditions.size(), at)));
  }
  return result;
}

Registers extract_element(Translator& translator, const Instruction& instruction) {
  const Registers vector = translator.operand(0);
  const Register index = translator.scalar_operand(1);
  const unsigned count = element_count(instruction.getOperand(0)->getType());
  Registers result = garbage(translator, instruction.getType());
  for (unsigned at = 0; at < count; ++at) {
    result = select_each(translator, is_index(translator, index, at), element_of(vector, count, at), result);
  }
  return result;
}

Registers insert_element(Translator& translator, const Instruction& instruction) {
  const Registers vector = translator.operand(0);
  const Registers element = translator.operand(1);
  const Register index = translator.scalar_operand(2);
  const unsigned count = element_count(instruction.getType());
  Registers result;
  for (unsigned at = 0; at < count; ++at) {
    result.append(select_each(translator, is_index(translator, index, at), element, element_of(vector, count, at)));
  }
  return result;
}

Registers shuffle_vector(Translator& translator, const llvm::ShuffleVectorInst& shuffle) {
  Registers both = translator.operand(0);
  both.append(translator.operand(1));
  const unsigned count = 2 * element_count(shuffle.getOperand(0)->getType());
  Registers result;
  for (const int index : shuffle.getShuffleMask()) {
    result.append(index < 0 ? garbage(translator, shuffle.getType()->getScalarType()) : element_of(both, count, index));
  }
  return result;
}

/// How many registers come before a member of a struct or array.
std::size_t member_offset(const Translator& translator, llvm::Type* type, llvm::ArrayRef<unsigned> path) {
  std::size_t offset = 0;
  for (const unsigned index : path) {
    for (unsigned earlier = 0; earlier < index; ++earlier) {
      offset += translator.widths(llvm::ExtractValueInst::getIndexedType(type, earlier)).size();
    }
    type = llvm::ExtractValueInst::getIndexedType(type, index);
  }
  return offset;
}

Registers extract_value(Translator& translator, const llvm::ExtractValueInst& extract) {
  const Registers whole = translator.operand(0);
  const std::size_t offset = member_offset(translator, extract.getAggregateOperand()->getType(), extract.getIndices());
  return Registers(llvm::ArrayRef(whole).slice(offset, translator.widths(extract.getType()).size()));
}

Registers insert_value(Translator& translator, const llvm::InsertValueInst& insert) {
  Registers whole = translator.operand(0);
  std::ranges::copy(translator.operand(1),
                    whole.begin() + member_offset(translator, insert.getType(), insert.getIndices()));
  return whole;
}

/// Cuts each element, or extends it with zeros.
Registers resize(Translator& translator, const Instruction& cast) {
  const Registers source = translator.operand(0);
  const Widths from = translator.widths(cast.getOperand(0)->getType()->getScalarType());
  const Widths to = translator.widths(cast.getType()->getScalarType());
  const unsigned count = element_count(cast.getType());
  Registers result;
  for (unsigned at = 0; at < count; ++at) result.append(translator.repack(element_of(source, count, at), from, to));
  return result;
}

Registers cast_address_space(Translator& translator, const Instruction& cast) {
  if (translator.element_width(cast.getType()) > 64) translator.refuse();
  const Bits shift = window_of(translator, cast.getOperand(0)->getType()) - window_of(translator, cast.getType());
  const Bits mask = low_bits(translator.element_width(cast.getType()));
  Registers pointers = translator.operand(0);
  for (Register& pointer : pointers)
    pointer = translator.map([shift, mask](Bits a) { return (a + shift) & mask; }, pointer);
  return pointers;
}

Registers compute_address(Translator& translator, const llvm::GetElementPtrInst& address) {
  if (translator.element_width(address.getType()) > 64) translator.refuse();
  const auto width = static_cast<std::uint8_t>(translator.element_width(address.getType()));
  Registers pointers = translator.operand(0);
  pointers.resize(element_count(address.getType()), pointers[0]);
  for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
    Registers indices = translator.value(step.getOperand());
    auto index_width = static_cast<std::uint8_t>(translator.element_width(step.getOperand()->getType()));
    if (index_width > 64) translator.refuse();
    Bits scale = 1;
    if (llvm::StructType* type = step.getStructTypeOrNull()) {
      const Bits member = *translator.constant_in(indices[0]);
      indices = {translator.constant(translator.layout().getStructLayout(type)->getElementOffset(member))};
      index_width = 64;
    } else {
      scale = step.getSequentialElementStride(translator.layout());
    }
    const auto advance = [scale, width, index_width](Bits pointer, Bits index) {
      return (pointer + static_cast<Bits>(sign_extend(index, index_width)) * scale) & low_bits(width);
    };
    for (std::size_t at = 0; at < pointers.size(); ++at) {
      pointers[at] = translator.map(advance, pointers[at], indices[at % indices.size()]);
    }
  }
  return pointers;
}

Registers allocate(Translator& translator, const llvm::AllocaInst& allocation) {
  const std::optional<llvm::TypeSize> bytes = allocation.getAllocationSize(translator.layout());
  if (!bytes) translator.refuse("its size is not constant");
  const Bits window = space_of(translator, allocation.getType()) == Space::Generic ? kPrivateWindow : 0;
  return {translator.constant(window + translator.reserve_stack(*bytes, allocation.getAlign()))};
}

Result translate_hint(Translator& translator, const llvm::CallInst& call) {
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::assume:
    case llvm::Intrinsic::donothing:
    case llvm::Intrinsic::experimental_noalias_scope_decl:
    case llvm::Intrinsic::lifetime_end:
    case llvm::Intrinsic::lifetime_start:
    case llvm::Intrinsic::sideeffect:
      return Registers{};
    case llvm::Intrinsic::arithmetic_fence:
    case llvm::Intrinsic::expect:
      return translator.operand(0);
    case llvm::Intrinsic::trap:
      return translator.emit(
          {}, 0, [](Warp& warp) { warp.fail(FaultKind::Assertion, first_lane(warp.active()), "the kernel trapped"); });
    default:
      return std::nullopt;
  }
}

Registers translate_call(Translator& translator, const llvm::CallInst& call) {
  const bool is_nvidia = translator.gpu().vendor == Vendor::Nvidia;
  if (call.isInlineAsm() && is_nvidia) return translate_ptx(translator, call);
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) translator.refuse();
  if (is_nvidia && callee->getName() == "__nvvm_reflect") {
    // NVIDIA's math library asks so whether to flush denormals, and the back end answers from a module flag.
    llvm::StringRef question;
    if (call.arg_size() != 1 || !llvm::getConstantStringInfo(call.getArgOperand(0), question) ||
        question != "__CUDA_FTZ") {
      translator.refuse();
    }
    const auto* flag =
        llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(call.getModule()->getModuleFlag("nvvm-reflect-ftz"));
    return {translator.constant(flag != nullptr ? flag->getZExtValue() : 0)};
  }
  if (call.getIntrinsicID() == llvm::Intrinsic::not_intrinsic) translator.refuse();

  Result result;
  llvm::StringRef name = llvm::Intrinsic::getBaseName(call.getIntrinsicID());
  if (name.consume_front("llvm.nvvm.")) {
    translator.require_support(is_nvidia);
    result = translate_nvidia_intrinsic(translator, call, name);
  } else if (name.consume_front("llvm.amdgcn.")) {
    translator.require_support(!is_nvidia);
    result = translate_amd_intrinsic(translator, call, name);
  } else {
    for (const auto family : {translate_hint, translate_integer_intrinsic, translate_floating_intrinsic}) {
      if (!result) result = family(translator, call);
    }
  }
  if (!result) translator.refuse();
  return *result;
}

}  // namespace

Registers translate_instruction(Translator& translator, const Instruction& instruction) {
  for (const auto family : {translate_integer_instruction, translate_floating_instruction, translate_access}) {
    if (Result result = family(translator, instruction)) return *result;
  }
  switch (instruction.getOpcode()) {
    case Instruction::Freeze:
      return translator.operand(0);
    case Instruction::Select:
      return translate_select(translator);
    case Instruction::ExtractElement:
      return extract_element(translator, instruction);
    case Instruction::InsertElement:
      return insert_element(translator, instruction);
    case Instruction::ShuffleVector:
      return shuffle_vector(translator, llvm::cast<llvm::ShuffleVectorInst>(instruction));
    case Instruction::ExtractValue:
      return extract_value(translator, llvm::cast<llvm::ExtractValueInst>(instruction));
    case Instruction::InsertValue:
      return insert_value(translator, llvm::cast<llvm::InsertValueInst>(instruction));
    case Instruction::BitCast:
      return translator.repack(translator.operand(0), translator.widths(instruction.getOperand(0)->getType()),
                               translator.widths(instruction.getType()));
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::PtrToInt:
    case Instruction::PtrToAddr:
    case Instruction::IntToPtr:
      return resize(translator, instruction);
    case Instruction::AddrSpaceCast:
      return cast_address_space(translator, instruction);
    case Instruction::GetElementPtr:
      return compute_address(translator, llvm::cast<llvm::GetElementPtrInst>(instruction));
    case Instruction::Alloca:
      return allocate(translator, llvm::cast<llvm::AllocaInst>(instruction));
    case Instruction::Call:
      return translate_call(translator, llvm::cast<llvm::CallInst>(instruction));
    default:
      translator.refuse();
  }
}

}  // namespace tilec::devices::sim
