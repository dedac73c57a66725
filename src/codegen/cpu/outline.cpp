#include "codegen/cpu/outline.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <vector>

namespace tilec::codegen::cpu {
namespace {

llvm::Function* new_function(llvm::Module& module, llvm::ArrayRef<llvm::Type*> parameters) {
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, false);
  llvm::Function* function = llvm::Function::Create(type, llvm::Function::InternalLinkage, "tilec.nest", module);
  function->setDoesNotThrow();
  return function;
}

bool is_from_outside(const llvm::Value* value, const llvm::Function* function) {
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  return instruction != nullptr ? instruction->getFunction() != function : llvm::isa<llvm::Argument>(value);
}

}  // namespace

void emit_outlined(llvm::IRBuilder<>& builder, const llvm::Value* unaliased, llvm::function_ref<void()> body) {
  llvm::BasicBlock* caller = builder.GetInsertBlock();
  llvm::Module& module = *caller->getModule();
  // The parameters are known only once the code is there.
  llvm::Function* draft = new_function(module, {});
  builder.SetInsertPoint(llvm::BasicBlock::Create(builder.getContext(), "entry", draft));
  body();
  builder.CreateRetVoid();

  llvm::MapVector<llvm::Value*, std::vector<llvm::Use*>> inputs;
  for (llvm::Instruction& instruction : llvm::instructions(*draft)) {
    for (llvm::Use& use : instruction.operands()) {
      if (is_from_outside(use.get(), draft)) inputs[use.get()].push_back(&use);
    }
  }
  std::vector<llvm::Value*> arguments;
  std::vector<llvm::Type*> types;
  for (const auto& input : inputs) types.push_back(arguments.emplace_back(input.first)->getType());

  llvm::Function* function = new_function(module, types);
  function->splice(function->end(), draft);
  draft->eraseFromParent();
  for (llvm::Argument& parameter : function->args()) {
    llvm::Value* argument = arguments[parameter.getArgNo()];
    if (argument == unaliased) parameter.addAttr(llvm::Attribute::NoAlias);
    for (llvm::Use* use : inputs[argument]) use->set(&parameter);
  }
  builder.SetInsertPoint(caller);
  builder.CreateCall(function, arguments);
}

}  // namespace tilec::codegen::cpu
