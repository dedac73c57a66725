// Triton-C's names.

const auto get_range_id = get_program_id;
const auto get_num_program = get_num_programs;
const auto __sum = sum;
const auto __reshape = reshape;
const auto __debug_barrier = barrier;
const auto __atomic_cas = atomic_cas;
const auto __atomic_exch = atomic_xchg;
const auto __atomic_add = atomic_add;
const auto f32_atomic_add = atomic_add;

const float F32_INFINITY = INFINITY;
const half F16_INFINITY = INFINITY;

// `get_global_range[extent](axis)`
auto __builtin_global_range(const auto extent, const auto axis) {
  return get_program_id(axis) * (int)extent + 0 ... extent;
}
