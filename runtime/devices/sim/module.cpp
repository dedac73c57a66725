#include "runtime/devices/sim/module.h"

#include <fmt/format.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/devices/sim/registers.h"
#include "runtime/devices/sim/translate.h"
#include "support/error.h"

namespace tilec::devices::sim {
namespace {

constexpr int kDeepestCall = 32;

std::unique_ptr<llvm::Module> parse_text(llvm::StringRef text, llvm::LLVMContext& context) {
  llvm::SourceMgr sources;
  const unsigned buffer = sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text), {});
  auto module = std::make_unique<llvm::Module>("kernel", context);
  llvm::SMDiagnostic error;
  // Upgrading debug information would abort on a module that does not verify.
  if (llvm::LLParser(sources.getMemoryBuffer(buffer)->getBuffer(), sources, error, module.get(), nullptr, context)
          .Run(/*UpgradeDebugInfo=*/false)) {
    throw support::UserError(fmt::format("line {} of the LLVM IR: {}", error.getLineNo(), error.getMessage().str()));
  }
  return module;
}

std::unique_ptr<llvm::Module> read_module(llvm::StringRef bytes, llvm::LLVMContext& context) {
  std::unique_ptr<llvm::Module> module;
  if (!llvm::isBitcode(bytes.bytes_begin(), bytes.bytes_end())) {
    module = parse_text(bytes, context);
  } else if (llvm::Error error = llvm::parseBitcodeFile({bytes, "kernel"}, context).moveInto(module)) {
    throw support::UserError("cannot read the LLVM bitcode: " + llvm::toString(std::move(error)));
  }
  std::string problems;
  if (llvm::raw_string_ostream stream(problems); llvm::verifyModule(*module, &stream)) {
    throw support::UserError("the LLVM IR is not valid: " + problems);
  }
  return module;
}

void inline_calls(llvm::Function& kernel) {
  for (int depth = 0; depth < kDeepestCall; ++depth) {
    std::vector<llvm::CallInst*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee != nullptr && callee != &kernel && !callee->isDeclaration()) calls.push_back(call);
    }
    if (calls.empty()) return;
    // From the last, so that each split of a block moves few instructions.
    for (llvm::CallInst* call : llvm::reverse(calls)) {
      llvm::InlineFunctionInfo information;
      llvm::InlineFunction(*call, information, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
    }
  }
}

}  // namespace

Code translate_kernel(std::string_view llvm_ir, const Gpu& gpu, std::string_view name) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = read_module(llvm_ir, context);
  llvm::Function* kernel = module->getFunction(name);
  if (kernel == nullptr || kernel->isDeclaration()) {
    throw support::UserError(fmt::format("the LLVM IR has no kernel '{}'", name));
  }
  inline_calls(*kernel);
  Translator translator(*kernel, gpu);
  translate_body(translator, *kernel);
  Code code = translator.take_code();
  allocate_registers(code, translator.constants(), translator.back_edges());
  return code;
}

}  // namespace tilec::devices::sim
