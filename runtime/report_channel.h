#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device_state.h"
#include "runtime/devices/device.h"
#include "transform/report_buffer.h"

namespace tilec::runtime {

/// What becomes of the text that a launch prints.
enum class Printing : std::uint8_t { Shown, Dropped };

/// Brings back what a compiled kernel prints and which of its assertions fails, through a buffer on the device.
class ReportChannel {
 public:
  ReportChannel(const std::shared_ptr<DeviceState>& device, std::vector<transform::ReportSite> sites);

  /// The kernel's last argument.
  devices::Address address() const { return buffer_.address(); }

  /// Runs `launch`, waits for it, prints, and throws a devices::Fault for a failed assertion. There is one buffer, so
  /// launches take turns.
  void run(const std::function<void()>& launch, devices::Stream stream, Printing printing);

 private:
  /// Leaves the buffer clear for the next launch.
  transform::Report collect(devices::Stream stream);

  std::vector<transform::ReportSite> sites_;
  Allocation buffer_;
  std::mutex mutex_;
};

}  // namespace tilec::runtime
