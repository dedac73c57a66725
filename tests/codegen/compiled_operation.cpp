#include "tests/codegen/compiled_operation.h"

#include <cstddef>

#include "codegen/machine.h"
#include "codegen/math_library.h"

namespace tilec::tests {

llvm::Function* add_operation(llvm::Module& module, const char* name, ir::Opcode opcode, ir::Element from,
                              ir::Element to, const CompiledOperation::Setting& setting) {
  llvm::IRBuilder<> b(module.getContext());
  auto* signature = llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getPtrTy(), b.getPtrTy()}, false);
  auto* function = llvm::Function::Create(signature, llvm::Function::ExternalLinkage, name, module);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "entry", function));
  const codegen::ElementwiseEmitter emitter(b, setting.target, false);
  const auto shaped = [&](llvm::Type* scalar) {
    return setting.lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, setting.lanes);
  };
  llvm::Type* words = shaped(b.getInt64Ty());
  const auto operand = [&](int k) {
    llvm::Value* bits = b.CreateAlignedLoad(words, function->getArg(k), llvm::Align(8));
    return b.CreateBitCast(b.CreateTrunc(bits, shaped(b.getIntNTy(ir::bit_width(from)))), shaped(emitter.type(from)));
  };
  const ir::Form form = ir::info(opcode).form;
  const bool is_unary = form == ir::Form::MathUnary || form == ir::Form::FloatUnary || form == ir::Form::IntegerUnary;
  llvm::Value* result = form == ir::Form::Cast ? emitter.cast(opcode, from, to, operand(0))
                        : is_unary             ? emitter.emit(opcode, from, {operand(0)})
                                               : emitter.emit(opcode, from, {operand(0), operand(1)});
  llvm::Value* bits = b.CreateBitCast(result, shaped(b.getIntNTy(ir::bit_width(to))));
  b.CreateAlignedStore(b.CreateZExt(bits, words), function->getArg(2), llvm::Align(8));
  b.CreateRetVoid();
  return function;
}

CompiledOperation::CompiledOperation(ir::Opcode opcode, ir::Element from, ir::Element to, const Setting& setting)
    : lanes_(setting.lanes) {
  const codegen::Machine machine = codegen::Machine::host();
  llvm::LLVMContext context;
  const auto module = machine.create_module(context);
  add_operation(*module, "step", opcode, from, to, setting);
  codegen::link_math_library(*module, setting.target.library);
  machine.optimise(*module);
  jit_.add_object(machine.emit(*module, codegen::Stage::Object));
  step_ = jit_.lookup_as<decltype(step_)>("step");
}

Bits CompiledOperation::operator()(Bits a, Bits b) const {
  const std::size_t count = a.size();
  a.resize(count + lanes_);
  b.resize(a.size());
  Bits results(a.size());
  for (std::size_t k = 0; k < count; k += lanes_) step_(&a[k], &b[k], &results[k]);
  results.resize(count);
  return results;
}

}  // namespace tilec::tests
