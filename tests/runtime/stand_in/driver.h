#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tilec::test {

/// The state of a library that answers as the CUDA driver and the HIP runtime do, with the host's memory, and runs no
/// kernel. Like them, it refuses work when no context is current.
struct StandIn {
  struct Gpu {
    int major = 8;
    int minor = 0;
    std::string architecture = "gfx942:sramecc+:xnack-";
  };
  /// A context's handle is its GPU's number plus one of these.
  static constexpr std::uintptr_t kPrimaryContext = 100;
  static constexpr std::uintptr_t kCallersContext = 200;

  std::vector<Gpu> gpus = {Gpu{}};
  /// Functions, and the error that each is to give.
  std::map<std::string, int> failures;
  /// The size of each parameter that a launch is to record.
  std::vector<std::size_t> parameter_bytes;
  /// What it says, in turn, when asked for a kernel's local memory; then 0.
  std::vector<int> local_bytes;
  /// Off, a call allocates nothing.
  bool records = true;

  /// The names of the functions called, but for those that only ask what is current.
  std::vector<std::string> calls;
  /// CUDA's stack of contexts, and HIP's current GPU.
  std::vector<std::uintptr_t> contexts;
  int current_gpu = 0;
  /// Retained contexts, buffers, modules and events.
  int live_objects = 0;

  std::string image;
  std::string function;
  int shared_limit = 48 * 1024;

  struct Launch {
    /// The grid, the block and the shared memory.
    std::vector<unsigned> sizes;
    void* stream = nullptr;
    std::uintptr_t context = 0;
    int gpu = 0;
    std::vector<std::uint64_t> parameters;
  };
  Launch launch;
};

StandIn& stand_in();

}  // namespace tilec::test
