#pragma once
#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {

/// Each writes its results, scalars too, to the buffers that they have been given.
void emit_reduce(const Program& program, const ir::Op& op);
void emit_scan(const Program& program, const ir::Op& op);

}  // namespace tilec::codegen::cpu
