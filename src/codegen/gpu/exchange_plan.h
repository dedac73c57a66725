#pragma once
#include <optional>
#include <vector>

#include "codegen/gpu/layouts.h"
#include "ir/builder.h"

namespace tilec::codegen::gpu {

/// Which element of the source each element of an `exchange` or `fetch` takes; see operations.def.
struct SourceMap {
  static SourceMap identity(const ir::Shape& shape) { return {.bases = split_bits(all_bits(shape))}; }
  static SourceMap of(const ir::Op& op);
  ir::Builder::Attributes attributes(Bits part_mask = 0, Bits part = 0) const;

  Bases bases;
  Bits start = 0;
  int index_shift = 0;
  /// The bits that the index operand gives. It is present if there are any.
  Bits index_mask = 0;
};

/// How a warp carries out an exchange by itself.
///
/// A lane can ask another only for a register that the whole warp agrees on. Where the register wanted depends on
/// the asker, each candidate is fetched and the asker chooses. Where that is because a lane bit and a register bit
/// trade places, as in a transpose, swapping registers before and after makes the warp agree, at no extra shuffle.
struct WarpExchange {
  /// In the lanes that have bit `lane`, registers whose numbers differ by the element bit `bit` trade values.
  struct Swap {
    Bits bit;
    Bits lane;
  };
  std::vector<Swap> before;
  std::vector<Swap> after;

  /// Between the swaps, a place takes the source element
  /// `apply_bases(threads, thread) ^ apply_bases(registers, register) ^ start`, and the index's bits.
  Bases threads;
  Bases registers;
  Bits start = 0;
  /// The source's register bits that differ between threads.
  Bits candidates = 0;
  /// The source's lane bits in which some lane reads another.
  Bits crossing = 0;
};

/// Nothing if elements move between warps, or if shared memory would be much cheaper.
std::optional<WarpExchange> plan_warp_exchange(const Layout& from, const Layout& to, const SourceMap& map);

/// Gives `tile` rearranged by `map`, as a value of `type`: by an `exchange` if it can stay within warps, and
/// else through shared memory, in parts if it is large. `index` has `type`'s layout, or is null.
ir::Value* build_exchange(ir::Builder& builder, ir::Value* tile, ir::Value* index, const SourceMap& map,
                          const ir::Type& type);

}  // namespace tilec::codegen::gpu
