#include "codegen/math_library.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Linker/Linker.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "codegen/control_flow.h"
#include "codegen/libclc_bitcode.h"
#include "support/error.h"

namespace tilec::codegen {
namespace {

/// No name in a source has a dot.
constexpr llvm::StringLiteral kScalarPrefix = "tilec.math.";
constexpr llvm::StringLiteral kVectorPrefix = "tilec.lanes.";

/// A function has hundreds of instructions, and a tile calls it for each element that a thread holds.
constexpr unsigned kMostInlinedCalls = 2;

llvm::Function* declare(llvm::Module& module, const std::string& name, llvm::Type* type, std::size_t arity) {
  if (llvm::Function* known = module.getFunction(name)) return known;
  auto* signature = llvm::FunctionType::get(type, std::vector(arity, type), false);
  llvm::Function* function = llvm::Function::Create(signature, llvm::Function::ExternalLinkage, name, module);
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return function;
}

void define_lane_by_lane(llvm::Function& function, llvm::Function& scalar) {
  function.setLinkage(llvm::Function::InternalLinkage);
  auto* type = llvm::cast<llvm::FixedVectorType>(function.getReturnType());
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(function.getContext(), "entry", &function));
  const CountedLoop lanes{b.getInt32(0), b.getInt32(type->getNumElements()), b.getInt32(1), ir::LoopTest::Slt, 1};
  const auto fill_lane = [&](llvm::Value* lane, const LlvmValues& result) -> LlvmValues {
    LlvmValues operands;
    for (llvm::Argument& argument : function.args()) operands.push_back(b.CreateExtractElement(&argument, lane));
    return {b.CreateInsertElement(result[0], b.CreateCall(&scalar, operands), lane)};
  };
  b.CreateRet(emit_for(b, lanes, {llvm::Constant::getNullValue(type)}, fill_lane)[0]);
}

/// libclc's functions are overloaded, and so have C++'s mangled names: `_Z3powff`.
std::string libclc_name(const llvm::Function& function) {
  const bool is_float = function.getReturnType()->isFloatTy();
  const std::string name = function.getName().drop_front(kScalarPrefix.size()).drop_back(is_float ? 1 : 0).str();
  return "_Z" + std::to_string(name.size()) + name + std::string(function.arg_size(), is_float ? 'f' : 'd');
}

/// Makes it independent of how libclc was built, and takes away OpenCL's licence to divide approximately, so that the
/// simulator computes what the hardware does.
void adopt(llvm::Function& function) {
  function.setLinkage(llvm::Function::InternalLinkage);
  for (const char* attribute : {"target-cpu", "target-features", "frame-pointer"}) function.removeFnAttr(attribute);
  function.removeRetAttr(llvm::Attribute::NoUndef);
  for (llvm::Argument& argument : function.args()) argument.removeAttr(llvm::Attribute::NoUndef);
  if (!function.hasNUsesOrMore(kMostInlinedCalls + 1)) function.addFnAttr(llvm::Attribute::AlwaysInline);
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    instruction.setMetadata(llvm::LLVMContext::MD_fpmath, nullptr);
    if (llvm::isa<llvm::FPMathOperator>(instruction)) instruction.copyFastMathFlags(llvm::FastMathFlags());
  }
}

void link_libclc(llvm::Module& module, const std::vector<llvm::Function*>& wanted, std::string_view bitcode) {
  auto read = llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bitcode, "libclc"), module.getContext());
  if (!read) support::internal_error("cannot read libclc: " + llvm::toString(read.takeError()));
  std::unique_ptr<llvm::Module> library = std::move(*read);
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  while (!library->named_metadata_empty()) library->eraseNamedMetadata(&*library->named_metadata_begin());

  std::vector<std::string> names;
  for (const llvm::Function* function : wanted) {
    names.push_back(function->getName().str());
    llvm::Function* definition = library->getFunction(libclc_name(*function));
    support::require(definition != nullptr, "a math function is missing from libclc");
    definition->setName(names.back());
  }
  support::require(!llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded),
                   "cannot link libclc");
  for (const std::string& name : names) adopt(*module.getFunction(name));
}

}  // namespace

llvm::Value* call_math_library(llvm::IRBuilder<>& builder, std::string_view name,
                               llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::Type* type = operands[0]->getType();
  const std::string c_name = std::string(name) + (type->getScalarType()->isFloatTy() ? "f" : "");
  llvm::Function* callee = declare(module, kScalarPrefix.str() + c_name, type->getScalarType(), operands.size());
  if (auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    const std::string lanes_name = kVectorPrefix.str() + c_name + "." + std::to_string(vector->getNumElements());
    llvm::Function* lanes = declare(module, lanes_name, type, operands.size());
    if (lanes->empty()) define_lane_by_lane(*lanes, *callee);
    callee = lanes;
  }
  return builder.CreateCall(callee, operands);
}

void link_math_library(llvm::Module& module, MathLibrary library) {
  std::vector<llvm::Function*> wanted;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() && function.getName().starts_with(kScalarPrefix)) wanted.push_back(&function);
  }
  if (wanted.empty()) return;
  if (library != MathLibrary::Libm) return link_libclc(module, wanted, libclc_bitcode(library));
  for (llvm::Function* function : wanted) {
    const std::string name = function->getName().drop_front(kScalarPrefix.size()).str();
    support::require(module.getNamedValue(name) == nullptr, "the module defines a function of libm");
    function->setName(name);
  }
}

}  // namespace tilec::codegen
