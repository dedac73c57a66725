#include "runtime/devices/jit/host_jit.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/Support/MemoryBuffer.h>

#include <string>
#include <utility>

#include "runtime/devices/jit/support_routines.h"
#include "support/error.h"

namespace tilec::devices::jit {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
  if (error) support::internal_error("cannot load code: " + llvm::toString(std::move(error)));
}

std::unique_ptr<orc::ExecutorProcessControl> this_process() {
  auto process = orc::SelfExecutorProcessControl::Create();
  check(process.takeError());
  return std::move(*process);
}

orc::ExecutorSymbolDef symbol_at(const void* address) {
  return {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
}

}  // namespace

struct HostJit::State {
  State() {
    // ORC would print them, and then tell `lookup` only which symbols failed.
    session.setErrorReporter([this](llvm::Error error) { problems += llvm::toString(std::move(error)) + "; "; });
    orc::SymbolMap symbols;
    for (const Routine& routine : support_routines())
      symbols[session.intern(routine.name)] = symbol_at(routine.address);
    llvm::cantFail(routines.define(orc::absoluteSymbols(std::move(symbols))));
    code.addToLinkOrder(routines);
  }
  ~State() { llvm::consumeError(session.endSession()); }

  std::string problems;
  orc::ExecutionSession session{this_process()};
  orc::ObjectLinkingLayer linker{session};
  orc::JITDylib& code = session.createBareJITDylib("code");
  /// Searched second, so that the code may define these names too.
  orc::JITDylib& routines = session.createBareJITDylib("routines");
};

HostJit::HostJit() : state_(std::make_unique<State>()) {}
HostJit::HostJit(HostJit&&) noexcept = default;
HostJit& HostJit::operator=(HostJit&&) noexcept = default;
HostJit::~HostJit() = default;

void HostJit::add_object(std::string_view object) {
  check(state_->linker.add(state_->code, llvm::MemoryBuffer::getMemBufferCopy(object)));
}

void* HostJit::lookup(std::string_view name) {
  const auto order = orc::makeJITDylibSearchOrder(&state_->code, orc::JITDylibLookupFlags::MatchAllSymbols);
  auto symbol = state_->session.lookup(order, state_->session.intern(name));
  if (!symbol) support::internal_error("cannot load code: " + state_->problems + llvm::toString(symbol.takeError()));
  return symbol->getAddress().toPtr<void*>();
}

}  // namespace tilec::devices::jit
