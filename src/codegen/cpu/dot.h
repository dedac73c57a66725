#pragma once
#include "codegen/cpu/program.h"

namespace tilec::codegen::cpu {

/// Writes the result to the buffer that it has been given, which may be one that `c` is read from in place.
///
/// `b` is packed once, into panels as wide as a register block. Then each band of a block's height is multiplied by
/// every panel, so its rows of `a` stay in the first-level cache while the panels stream from the second. Fused
/// operands, loads and conversions among them, are computed as they are packed.
void emit_dot(Program& program, const ir::Op& op);

}  // namespace tilec::codegen::cpu
