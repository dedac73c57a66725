#include "codegen/gpu/lower.h"

#include <fmt/format.h>

#include "codegen/gpu/assign_layouts.h"
#include "codegen/gpu/legalize.h"
#include "codegen/gpu/place_barriers.h"
#include "ir/verifier.h"
#include "transform/carry_offsets.h"
#include "transform/pad_to_power_of_two.h"
#include "transform/simplify.h"

namespace tilec::codegen::gpu {
namespace {

constexpr std::int64_t kMostElementsPerThread = 1024;

void check_tile_sizes(const ir::Function& function) {
  ir::walk(function.body, [&](const ir::Op& op) {
    for (const auto& result : op.results) {
      if (result->type.size() <= kMostElementsPerThread * function.num_threads()) continue;
      ir::fail_at(function, op.location,
                  fmt::format("a tile of {} elements on {} threads is past the limit of {} elements per thread; use a "
                              "smaller tile or raise NUM_WARPS",
                              result->type.size(), function.num_threads(), kMostElementsPerThread));
    }
  });
}

}  // namespace

SharedMemory lower(ir::Function& function, const Chip& chip) {
  check_tile_sizes(function);
  transform::carry_offsets(function);
  transform::pad_to_power_of_two(function);
  transform::simplify(function);
  legalize(function);
  const Accesses accesses = assign_layouts(function, chip);
  SharedMemory memory = allocate_shared(function, chip);
  place_barriers(function, memory, accesses);
  // Cheap beside LLVM's work, and the emitter trusts every type.
  ir::verify(function);
  return memory;
}

}  // namespace tilec::codegen::gpu
