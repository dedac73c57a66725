#pragma once
#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/IRBuilder.h>

#include <cstdint>

#include "codegen/arithmetic_target.h"
#include "ir/operation.h"

namespace tilec::codegen {

/// How a value of this element type is held. Bool is i1, and half is `half`. The float8 types are i8 and bfloat16 is
/// i16, their bit patterns, because most targets can only move them. A pointer is `ptr` in `address_space`.
llvm::Type* llvm_type(ir::Element element, llvm::LLVMContext& context, unsigned address_space = 0);

/// The value with these bits, of a type that `llvm_type` gave or a vector of one.
llvm::Constant* llvm_constant(llvm::Type* type, std::uint64_t bits);

/// Emits the elementwise operations, on LLVM scalars or on vectors of any one length. No result is ever poison and no
/// operation traps, whatever the operands, so inactive elements may hold anything.
///
/// A module that this wrote into goes through `link_math_library` before it is optimised.
class ElementwiseEmitter {
 public:
  ElementwiseEmitter(llvm::IRBuilder<>& builder, const ArithmeticTarget& target, bool fast_math)
      : arithmetic_{builder, target, fast_math} {}

  llvm::Type* type(ir::Element element) const;
  llvm::Constant* constant(ir::Element element, std::uint64_t bits) const { return llvm_constant(type(element), bits); }

  /// Any operation for which ir::is_elementwise holds.
  llvm::Value* emit(const ir::Op& op, llvm::ArrayRef<llvm::Value*> operands) const;
  /// Any but a cast, `offset` and `assume`. `element` is that of the last operand.
  llvm::Value* emit(ir::Opcode opcode, ir::Element element, llvm::ArrayRef<llvm::Value*> operands) const;
  llvm::Value* cast(ir::Opcode opcode, ir::Element from, ir::Element to, llvm::Value* value) const;
  /// `pointer + index * scale` bytes.
  llvm::Value* offset(llvm::Value* pointer, llvm::Value* index, std::int64_t scale) const;

 private:
  Arithmetic arithmetic_;
};

}  // namespace tilec::codegen
