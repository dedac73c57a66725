#pragma once
#include <cstdint>

namespace tilec::tool {

/// From here on a signal that would kill the command gives a message and an exit status instead.
void report_crashes();

/// The exit status for OnCrash::TellParent, which the command itself never gives.
inline constexpr int kTrialCrashed = 75;

enum class OnCrash : std::uint8_t { Report, TellParent };

/// While one lives, a crash is laid to the kernel, which is running unchecked in this process, and not to tilec.
class KernelIsRunning {
 public:
  explicit KernelIsRunning(OnCrash response = OnCrash::Report);
  KernelIsRunning(const KernelIsRunning&) = delete;
  KernelIsRunning& operator=(const KernelIsRunning&) = delete;
  ~KernelIsRunning();

 private:
  OnCrash response_;
};

}  // namespace tilec::tool
