#include "codegen/cpu/memory.h"

#include <optional>

#include "support/error.h"

namespace tilec::codegen::cpu {
namespace {

using ir::AtomicKind;
using llvm::AtomicOrdering;
using llvm::AtomicRMWInst;
using llvm::Value;

std::optional<AtomicRMWInst::BinOp> instruction_for(AtomicKind kind) {
  switch (kind) {
    case AtomicKind::Add:
      return AtomicRMWInst::Add;
    case AtomicKind::SMin:
      return AtomicRMWInst::Min;
    case AtomicKind::SMax:
      return AtomicRMWInst::Max;
    case AtomicKind::UMin:
      return AtomicRMWInst::UMin;
    case AtomicKind::UMax:
      return AtomicRMWInst::UMax;
    case AtomicKind::And:
      return AtomicRMWInst::And;
    case AtomicKind::Or:
      return AtomicRMWInst::Or;
    case AtomicKind::Xor:
      return AtomicRMWInst::Xor;
    case AtomicKind::Exchange:
      return AtomicRMWInst::Xchg;
    case AtomicKind::FAdd:
    case AtomicKind::FMin:
    case AtomicKind::FMax:
      return std::nullopt;
  }
  support::internal_error("unknown atomic");
}

/// Atomic instructions on one element, which they see as an integer.
class AtomicAccess {
 public:
  AtomicAccess(const Program& program, Value* address, ir::Element element, AtomicOrdering ordering)
      : program_(program), b_(program.builder), address_(address), element_(element), ordering_(ordering) {}

  Value* load() {
    llvm::LoadInst* load = b_.CreateAlignedLoad(program_.type(element_), address_, alignment());
    load->setAtomic(ordering_);
    return load;
  }

  void store(Value* value) { b_.CreateAlignedStore(value, address_, alignment())->setAtomic(ordering_); }

  /// Returns whether it failed, and the old value.
  LlvmValues compare_and_swap(Value* expected, Value* value) {
    Value* pair = b_.CreateAtomicCmpXchg(address_, bits(expected), bits(value), alignment(), ordering_, ordering_);
    return {b_.CreateNot(b_.CreateExtractValue(pair, 1)),
            b_.CreateBitOrPointerCast(b_.CreateExtractValue(pair, 0), value->getType())};
  }

  Value* update(AtomicKind kind, Value* value) {
    if (const auto instruction = instruction_for(kind)) {
      return b_.CreateAtomicRMW(*instruction, address_, value, alignment(), ordering_);
    }
    const ir::Opcode opcode = kind == AtomicKind::FAdd   ? ir::Opcode::FAdd
                              : kind == AtomicKind::FMin ? ir::Opcode::FMin
                                                         : ir::Opcode::FMax;
    const auto attempt = [&](const LlvmValues& old) {
      return compare_and_swap(old[0], program_.elementwise.emit(opcode, element_, {old[0], value}));
    };
    return emit_while(b_, {load()}, attempt, [](const LlvmValues& old) { return old; })[0];
  }

 private:
  llvm::Align alignment() const { return llvm::Align(ir::byte_size(element_)); }
  Value* bits(Value* value) { return b_.CreateBitOrPointerCast(value, b_.getIntNTy(ir::bit_width(element_))); }

  const Program& program_;
  llvm::IRBuilder<>& b_;
  Value* address_;
  ir::Element element_;
  AtomicOrdering ordering_;
};

}  // namespace

Value* emit_load(const Program& program, ir::Element element, Value* address, Value* mask) {
  llvm::IRBuilder<>& b = program.builder;
  llvm::Type* type = mask->getType()->getWithNewType(program.type(element));
  const llvm::Align alignment = element_alignment(type);
  Value* zero = llvm::Constant::getNullValue(type);
  if (address->getType()->isVectorTy()) return b.CreateMaskedGather(type, address, alignment, mask, zero);
  if (is_always(mask)) return b.CreateAlignedLoad(type, address, alignment);
  if (type->isVectorTy()) return b.CreateMaskedLoad(type, address, alignment, mask, zero);
  const auto load = [&] { return LlvmValues{b.CreateAlignedLoad(type, address, alignment)}; };
  return emit_if(b, mask, load, [&] { return LlvmValues{zero}; })[0];
}

void emit_store(const Program& program, Value* address, Value* value, Value* mask) {
  llvm::IRBuilder<>& b = program.builder;
  if (address->getType()->isVectorTy()) {
    b.CreateMaskedScatter(value, address, element_alignment(value->getType()), mask);
  } else if (is_always(mask) || mask->getType()->isVectorTy()) {
    program.write(address, value, mask);
  } else {
    emit_when(b, mask, [&] { program.write(address, value); });
  }
}

LlvmValues emit_atomic(const Program& program, const ir::Op& op, const LlvmValues& operands) {
  const ir::Type& type = op.results.empty() ? op.operands[1]->type : op.result()->type;
  const auto ordering = type.is_scalar() ? AtomicOrdering::SequentiallyConsistent : AtomicOrdering::Monotonic;
  AtomicAccess access(program, operands[0], type.element, ordering);
  return emit_if_active(program, op, operands.back(), [&]() -> LlvmValues {
    switch (op.opcode) {
      case ir::Opcode::Atomic:
        return {access.update(op.attribute_as<AtomicKind>("kind"), operands[1])};
      case ir::Opcode::AtomicCas:
        return {access.compare_and_swap(operands[1], operands[2])[1]};
      case ir::Opcode::AtomicLoad:
        return {access.load()};
      case ir::Opcode::AtomicStore:
        access.store(operands[1]);
        return {};
      default:
        support::internal_error("not an atomic operation");
    }
  });
}

LlvmValues emit_if_active(const Program& program, const ir::Op& op, Value* mask,
                          llvm::function_ref<LlvmValues()> body) {
  if (is_always(mask)) return body();
  return emit_if(program.builder, mask, body, [&] {
    LlvmValues zeros;
    for (const auto& result : op.results) zeros.push_back(program.elementwise.constant(result->type.element, 0));
    return zeros;
  });
}

}  // namespace tilec::codegen::cpu
