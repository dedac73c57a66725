#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "codegen/output.h"
#include "ir/function.h"

namespace tilec::codegen::cpu {

/// A compiled kernel. It runs programs `first` to `last - 1` of a grid, one after another, numbered with axis 0
/// fastest. `arguments` has a word for each of the function's parameters, with the value in its low bytes. `grid` has
/// three extents. `scratch` has KernelResources::scratch_bytes, aligned to kScratchAlignment, for this call alone.
using KernelEntry = void (*)(const std::uint64_t* arguments, const std::int32_t* grid, std::int64_t first,
                             std::int64_t last, void* scratch);

inline constexpr std::int64_t kScratchAlignment = 64;

/// The symbol of a kernel's KernelEntry. The kernel's own name is a second symbol for it, unless the object may call
/// a C library function of that name.
std::string entry_symbol(std::string_view kernel);

/// Whether `cpu` is "cpu", which means this machine, or one of LLVM's names for a processor of its architecture.
bool is_known_cpu(std::string_view cpu);

/// Whether this machine has every instruction that code for `cpu` may use.
bool runs_on_this_machine(std::string_view cpu);

/// LLVM's name for `cpu`, and its features. It tells machines apart in a cache key.
std::string describe_cpu(std::string_view cpu);

/// Compiles each function, which has been simplified and has no `assert` or `print` left. The object needs only libc
/// and libm.
Output compile(ir::Module module, std::string_view cpu, const Options& options, Stage stage);

}  // namespace tilec::codegen::cpu
