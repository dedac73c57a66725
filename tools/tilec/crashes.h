#pragma once
#include <string>

namespace tilec::tool {

/// From here on a signal that would kill the command gives a message and an exit status instead.
void report_crashes();

/// While one lives, a crash is laid to the kernel, which is running unchecked in this process, and not to tilec.
class KernelIsRunning {
 public:
  /// `note` is a line more for the report, or empty.
  explicit KernelIsRunning(std::string note = "");
  KernelIsRunning(const KernelIsRunning&) = delete;
  KernelIsRunning& operator=(const KernelIsRunning&) = delete;
  ~KernelIsRunning();

 private:
  std::string note_;
};

}  // namespace tilec::tool
