#include "frontend/check/habits.h"

#include <span>

namespace tilec::check {

namespace {

struct Habit {
  /// A last `*` stands for any ending.
  std::string_view name;
  std::string_view advice;
};

constexpr std::string_view kIncludeCuda = "'#include <cuda.tl>' gives CUDA's spellings of the warp operations";

constexpr Habit kNames[] = {
    {"threadIdx", "a program works on whole tiles: '0 ... N' numbers the elements, and 'thread_id()' the threads"},
    {"blockIdx", "a block is a program here: write 'get_program_id(axis)'"},
    {"gridDim", "write 'get_num_programs(axis)'"},
    {"blockDim", "a program covers as many elements as its tiles have; it has 'NUM_THREADS' threads"},
    {"warpSize", "write 'WARP_SIZE'"},
    {"__shared__", "declare an ordinary tile: the compiler decides what goes in shared memory"},
    {"__device__", "functions need no specifier: all are inlined into the kernel"},
    {"__restrict*", "write 'restrict'"},
    {"__half", "write 'half'"},
    {"__nv_bfloat16", "write 'bfloat16'"},
    {"atomicAdd", "write 'atomic_add'"},
    {"atomicExch", "write 'atomic_xchg'"},
    {"atomicCAS", "write 'atomic_cas'"},
    {"__syncthreads", "the compiler places the barriers, so drop it; or '#include <cuda.tl>' to keep it"},
    {"__threadfence", "write 'fence()', or '#include <cuda.tl>'"},
    {"__shfl*", kIncludeCuda},
    {"__reduce_*", kIncludeCuda},
    {"__ballot_sync", kIncludeCuda},
    {"__any_sync", kIncludeCuda},
    {"__all_sync", kIncludeCuda},
    {"__uni_sync", kIncludeCuda},
    {"__activemask", kIncludeCuda},
    {"NULL", "write '0' for a null pointer"},
    {"nullptr", "write '0' for a null pointer"},
    {"None", "write 'newaxis' to insert an axis"},
    {"True", "write 'true'"},
    {"False", "write 'false'"},
    {"tl", "built-in functions need no prefix; 'tl.arange(a, b)' is 'a ... b', and 'tl.load(p, m)' is '*?(m) p'"},
    {"arange", "write 'a ... b' for the integers from a up to b"},
    {"program_id", "write 'get_program_id(axis)'"},
    {"where", "write 'c ? a : b', or 'select(c, a, b)'"},
    {"zeros", "a tile starts as zeros: declare it as in 'float acc[M, N];'"},
    {"axis", "arguments go by position, as in 'sum(x, 1)'"},

};

constexpr Habit kMembers[] = {
    {"shape", "write 'shape(x, axis)'"},
    {"to", "convert with a cast, as in '(half)x'"},
    {"astype", "convert with a cast, as in '(half)x'"},
    {"dtype", "write 'typeof(x)'"},
    {"T", "write '^x' or 'trans(x)'"},
    {"sum", "write 'sum(x, axis)'"},
    {"reshape", "write 'reshape(x, extents...)'"},
};

std::optional<std::string_view> look_up(std::span<const Habit> habits, std::string_view name) {
  for (const Habit& habit : habits) {
    const bool is_prefix = habit.name.ends_with('*');
    if (is_prefix ? name.starts_with(habit.name.substr(0, habit.name.size() - 1)) : name == habit.name) {
      return habit.advice;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> advice_on_name(std::string_view name) { return look_up(kNames, name); }
std::optional<std::string_view> advice_on_member(std::string_view name) { return look_up(kMembers, name); }

}  // namespace tilec::check
