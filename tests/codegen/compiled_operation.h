#pragma once
#include <cstdint>
#include <vector>

#include "codegen/elementwise.h"
#include "runtime/devices/jit/host_jit.h"

namespace tilec::tests {

/// Bit patterns, zero-extended.
using Bits = std::vector<std::uint64_t>;

/// One elementwise operation of one or two operands, compiled for this machine.
class CompiledOperation {
 public:
  struct Setting {
    codegen::ArithmeticTarget target;
    int lanes = 1;
  };

  CompiledOperation(ir::Opcode opcode, ir::Element from, ir::Element to, const Setting& setting);

  /// An operation of one operand ignores `b`.
  Bits operator()(Bits a, Bits b = {}) const;

 private:
  int lanes_;
  devices::jit::HostJit jit_;
  void (*step_)(const std::uint64_t*, const std::uint64_t*, std::uint64_t*);
};

/// Adds `void name(ptr a, ptr b, ptr result)`, which applies the operation to `setting.lanes` words.
llvm::Function* add_operation(llvm::Module& module, const char* name, ir::Opcode opcode, ir::Element from,
                              ir::Element to, const CompiledOperation::Setting& setting);

}  // namespace tilec::tests
