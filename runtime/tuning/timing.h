#pragma once
#include <functional>
#include <optional>

#include "runtime/devices/device.h"

namespace tilec::tuning {

/// The median microseconds of a kernel that has already run once. It stops early for one that is clearly slower than
/// `best_us`.
///
/// A kernel that reads what it wrote needs its inputs back before each run, and `reset` does that, untimed. With none,
/// short runs are timed in batches.
double time_kernel(devices::Device& device, devices::Stream stream, const std::function<void()>& launch,
                   const std::function<void()>& reset, std::optional<double> best_us);

}  // namespace tilec::tuning
