#pragma once
#include <string_view>

#include "codegen/arithmetic_target.h"
#include "codegen/machine.h"

namespace tilec::codegen::cpu {

/// What shapes the code for one kind of CPU.
struct Processor {
  int vector_bytes = 16;
  int vector_registers = 16;
  ArithmeticTarget arithmetic;

  static Processor of(const Machine& machine);
};

/// `cpu` is as for `compile`.
Machine machine_for(std::string_view cpu);

}  // namespace tilec::codegen::cpu
