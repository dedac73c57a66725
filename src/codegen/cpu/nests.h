#pragma once
#include "codegen/cpu/program.h"

/// The loop nests that take each element of a shape once, with the fused tiles that they need computed inside. Where an
/// operation has results, they have been given buffers.
namespace tilec::codegen::cpu {

/// Writes the elements of `tile`, stored or fused, to `buffer`.
void copy_tile(const Program& program, const ir::Value* tile, Buffer buffer);

/// Computes the stored result of a fusible operation.
void compute_tile(const Program& program, const ir::Op& op);

/// The value of a tile of one element.
llvm::Value* only_element(const Program& program, const ir::Value* tile);

void emit_pack(const Program& program, const ir::Op& op);
void emit_tile_store(const Program& program, const ir::Op& op);
void emit_tile_atomic(const Program& program, const ir::Op& op);
void emit_map(const Program& program, const ir::Op& op);

}  // namespace tilec::codegen::cpu
