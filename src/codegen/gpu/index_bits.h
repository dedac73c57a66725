#pragma once
#include "codegen/gpu/bits.h"
#include "ir/operation.h"

namespace tilec::codegen::gpu {

/// What is known of an i32 tile, bit by bit: outside `unknown`, element e is `start ^ apply_bases(bases, e)`.
/// This is how a gather by `i ^ 4` or `i / 32 * 32 + (j & 31)` is seen to stay within a warp.
struct IndexBits {
  Bases bases;
  Bits start = 0;
  Bits unknown = 0;
};

IndexBits index_bits(const ir::Value* index);

}  // namespace tilec::codegen::gpu
