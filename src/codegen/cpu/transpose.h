#pragma once
#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {

/// A transpose for which `turns_rows` holds, from one stored tile to another. Square blocks turn in registers, several
/// times sooner than a gather would fetch them.
void emit_transpose(const Program& program, const ir::Op& op);

}  // namespace tilec::codegen::cpu
