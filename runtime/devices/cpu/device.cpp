#include "runtime/devices/cpu/device.h"

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "codegen/cpu/compile.h"
#include "runtime/devices/cpu/cores.h"
#include "runtime/devices/cpu/scratch_memory.h"
#include "runtime/devices/cpu/thread_pool.h"
#include "runtime/devices/host_device.h"
#include "runtime/devices/jit/host_jit.h"
#include "support/error.h"

namespace tilec::devices::cpu {
namespace {

using codegen::cpu::KernelEntry;

/// While it lives this thread rounds to nearest and keeps denormals, whatever a library built with -ffast-math set.
class IeeeMode {
#ifdef __x86_64__
 public:
  IeeeMode() {
    if (is_unusual()) __builtin_ia32_ldmxcsr(kDefault);
  }
  IeeeMode(const IeeeMode&) = delete;
  IeeeMode& operator=(const IeeeMode&) = delete;
  ~IeeeMode() {
    if (is_unusual()) __builtin_ia32_ldmxcsr(saved_);
  }

 private:
  static constexpr unsigned kDefault = 0x1f80;
  static constexpr unsigned kExceptionFlags = 0x3f;

  bool is_unusual() const { return (saved_ & ~kExceptionFlags) != kDefault; }

  unsigned saved_ = __builtin_ia32_stmxcsr();
#endif
};

class GridJob final : public Job {
 public:
  GridJob(KernelEntry entry, const Launch& launch, const ScratchMemory* scratch)
      : entry_(entry), arguments_(launch.arguments.data()), scratch_(scratch) {
    for (std::size_t axis = 0; axis < grid_.size(); ++axis) grid_[axis] = static_cast<std::int32_t>(launch.grid[axis]);
  }

  void run(std::int64_t first, std::int64_t last, int thread) const noexcept override {
    [[maybe_unused]] const IeeeMode mode;
    entry_(arguments_, grid_.data(), first, last, scratch_[thread].data());
  }

 private:
  KernelEntry entry_;
  const std::uint64_t* arguments_;
  const ScratchMemory* scratch_;
  std::array<std::int32_t, 3> grid_{};
};

class CpuDevice final : public HostDevice {
 public:
  CpuDevice(const DeviceInfo& info, int threads) : HostDevice(info), pool_(threads), scratch_(threads) {}

  std::unique_ptr<LoadedKernel> load(const Binary& binary) override;

  void run(KernelEntry entry, std::size_t scratch_bytes, const Launch& launch) {
    const std::int64_t programs = std::int64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
    const std::unique_lock lock(pool_mutex_, std::try_to_lock);
    if (!lock.owns_lock()) return run_beside_pool(entry, scratch_bytes, launch, programs);
    const int threads = programs == 1 ? 1 : pool_.threads();
    for (int thread = 0; thread < threads; ++thread) scratch_[thread].reserve(scratch_bytes);
    const GridJob job(entry, launch, scratch_.data());
    if (threads == 1) return job.run(0, programs, 0);
    pool_.run(job, programs);
  }

 private:
  /// While another launch has the pool, this one runs on its caller's thread rather than wait.
  static void run_beside_pool(KernelEntry entry, std::size_t scratch_bytes, const Launch& launch,
                              std::int64_t programs) {
    thread_local ScratchMemory scratch;
    scratch.reserve(scratch_bytes);
    GridJob(entry, launch, &scratch).run(0, programs, 0);
  }

  std::mutex pool_mutex_;
  ThreadPool pool_;
  /// For each of the pool's threads.
  std::vector<ScratchMemory> scratch_;
};

class CpuKernel final : public LoadedKernel {
 public:
  CpuKernel(CpuDevice& device, const Binary& binary) : device_(device), scratch_bytes_(binary.resources.scratch_bytes) {
    jit_.add_object(binary.code);
    entry_ = jit_.lookup_as<KernelEntry>(codegen::cpu::entry_symbol(binary.resources.name));
  }

  void launch(const Launch& launch) const override { device_.run(entry_, scratch_bytes_, launch); }

 private:
  CpuDevice& device_;
  std::size_t scratch_bytes_;
  jit::HostJit jit_;
  KernelEntry entry_ = nullptr;
};

std::unique_ptr<LoadedKernel> CpuDevice::load(const Binary& binary) {
  // So that not even the first launch allocates. Loading does not wait for a launch that has the pool.
  if (const std::unique_lock lock(pool_mutex_, std::try_to_lock); lock.owns_lock()) {
    for (ScratchMemory& scratch : scratch_) scratch.reserve(binary.resources.scratch_bytes);
    pool_.start_workers();
  }
  return std::make_unique<CpuKernel>(*this, binary);
}

}  // namespace

std::unique_ptr<Device> open_device(const OpenOptions& options) {
  const std::string target = options.target.empty() ? "cpu" : options.target;
  if (!codegen::cpu::is_known_cpu(target)) {
    throw support::UserError(fmt::format("unknown processor '{}'; TILEC_CPU takes a name such as x86-64-v3", target));
  }
  if (!codegen::cpu::runs_on_this_machine(target)) {
    throw support::UserError(fmt::format("this machine lacks instructions that code for '{}' may use", target));
  }
  const int threads = options.threads > 0 ? options.threads : usable_cores();
  const std::string processor = codegen::cpu::describe_cpu(target);
  const DeviceInfo info = {.description = fmt::format("{}, {} thread{}", processor.substr(0, processor.find(' ')),
                                                      threads, threads == 1 ? "" : "s"),
                           .target = target,
                           .stage = codegen::Stage::Object};
  return std::make_unique<CpuDevice>(info, threads);
}

}  // namespace tilec::devices::cpu
