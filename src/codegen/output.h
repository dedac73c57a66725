#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace tilec::codegen {

/// How far a back end goes. The first two are the optimised LLVM IR.
enum class Stage : std::uint8_t { LlvmText, LlvmBitcode, Assembly, Object };

struct Options {
  bool fast_math = false;
  /// Gives each instruction its source line, for the simulator's reports.
  bool source_lines = false;
};

/// What a launch must know about a compiled kernel.
struct KernelResources {
  std::string name;
  /// Threads in a block; 1 on the CPU.
  int threads = 1;
  /// On a GPU, the dynamic shared memory that a launch must ask for. There is no static.
  std::int64_t shared_bytes = 0;
  /// On the CPU, the scratch memory that each running program needs.
  std::int64_t scratch_bytes = 0;
};

struct Output {
  std::string code;
  std::vector<KernelResources> kernels;
};

}  // namespace tilec::codegen
