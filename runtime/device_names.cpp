#include "runtime/device_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <system_error>
#include <utility>

#include "driver/targets.h"
#include "runtime/devices/cpu/device.h"
#include "runtime/devices/cuda/device.h"
#include "runtime/devices/hip/device.h"
#include "runtime/devices/interp/device.h"
#include "runtime/devices/sim/device.h"
#include "support/error.h"

namespace tilec::runtime {
namespace {

constexpr int kHostMemory = 0;
constexpr int kMaxThreads = 4096;

struct Vendor {
  std::string_view name;
  const char* library_variable;
  std::unique_ptr<devices::Device> (*open)(const devices::OpenOptions&);
  std::vector<devices::DeviceInfo> (*list)(const devices::OpenOptions&);
  int first_memory_space;
};

/// In the order that `auto` tries them.
constexpr std::array kVendors = {
    Vendor{"cuda", "TILEC_CUDA_LIBRARY", devices::cuda::open_device, devices::cuda::list_devices, 1 << 16},
    Vendor{"hip", "TILEC_HIP_LIBRARY", devices::hip::open_device, devices::hip::list_devices, 2 << 16},
};

std::string environment(const char* variable, std::string_view otherwise = "") {
  const char* value = std::getenv(variable);
  return std::string(value == nullptr || *value == '\0' ? otherwise : value);
}

std::optional<int> parse_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0) return std::nullopt;
  return count;
}

std::vector<std::string_view> gpu_targets() {
  std::vector<std::string_view> names;
  for (const driver::Target& target : driver::kTargets) {
    if (target.family != driver::Family::Cpu) names.push_back(target.name);
  }
  return names;
}

std::shared_ptr<DeviceState> open_gpu(const Vendor& vendor, std::optional<int> index, const DeviceOptions& options) {
  auto device = vendor.open({.index = index, .library = environment(vendor.library_variable)});
  const int opened = device->info().index;
  return std::make_shared<DeviceState>(fmt::format("{}:{}", vendor.name, opened), vendor.first_memory_space + opened,
                                       std::move(device), options);
}

std::unique_ptr<devices::Device> open_cpu(const DeviceOptions& options) {
  const std::string asked = options.threads != 0 ? std::to_string(options.threads) : environment("TILEC_THREADS", "0");
  const std::optional<int> threads = parse_count(asked);
  if (!threads || *threads > kMaxThreads) {
    throw support::UserError(fmt::format("{} must be from 1 to {}, not '{}'",
                                         options.threads != 0 ? "the number of threads" : "TILEC_THREADS", kMaxThreads,
                                         asked));
  }
  return devices::cpu::open_device({.target = environment("TILEC_CPU", "cpu"), .threads = *threads});
}

std::unique_ptr<devices::Device> open_simulator(std::string_view target, const DeviceOptions& options) {
  const driver::Target* listed = driver::find_target(target);
  if (listed == nullptr || listed->family == driver::Family::Cpu) {
    throw support::UserError(fmt::format("unknown device 'sim:{}'; the GPUs that can be simulated are {}", target,
                                         fmt::join(gpu_targets(), ", ")));
  }
  return devices::sim::open_device({.target = std::string(target), .seed = options.seed});
}

std::unique_ptr<devices::Device> open_on_host(std::string_view name, const DeviceOptions& options) {
  constexpr std::string_view kSimulator = "sim:";
  if (name == "cpu") return open_cpu(options);
  if (name == "interp") return devices::interp::open_device({.target = "cpu", .seed = options.seed});
  if (name.starts_with(kSimulator)) return open_simulator(name.substr(kSimulator.size()), options);
  throw support::UserError(
      fmt::format("unknown device '{}'; the devices are auto, cuda[:N], hip[:N], cpu, sim:TARGET and interp", name));
}

std::vector<DeviceDescription> describe_gpus(const Vendor& vendor) {
  std::vector<DeviceDescription> gpus;
  try {
    for (const devices::DeviceInfo& info : vendor.list({.library = environment(vendor.library_variable)})) {
      gpus.push_back({fmt::format("{}:{}", vendor.name, info.index), info.target,
                      info.target.empty() ? info.description + ", is none of tilec's targets" : info.description});
    }
  } catch (const support::UserError& error) {
    gpus.push_back({.name = std::string(vendor.name), .description = error.what()});
  }
  return gpus;
}

/// The first GPU that opens: of each vendor, the one in use, and then any other.
std::shared_ptr<DeviceState> open_any_gpu(const Vendor& vendor, const DeviceOptions& options) {
  std::vector<std::optional<int>> candidates;
  int index = 0;
  for (const DeviceDescription& gpu : describe_gpus(vendor)) {
    if (!gpu.target.empty()) candidates.emplace_back(index);
    ++index;
  }
  if (!candidates.empty()) candidates.insert(candidates.begin(), std::nullopt);
  for (const std::optional<int> candidate : candidates) {
    try {
      return open_gpu(vendor, candidate, options);
    } catch (const support::UserError&) {
      // A GPU that tilec supports and cannot open is not absent, and to run on the CPU instead would hide that.
      if (candidate == candidates.back()) throw;
    }
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<DeviceState> open_by_name(std::string_view name, const DeviceOptions& options) {
  const std::string_view kind = name.substr(0, name.find(':'));
  const std::optional<int> index = kind == name ? std::nullopt : parse_count(name.substr(kind.size() + 1));
  for (const Vendor& vendor : kVendors) {
    if (name == "auto") {
      if (auto gpu = open_any_gpu(vendor, options)) return gpu;
    } else if (kind == vendor.name && (index || kind == name)) {
      try {
        return open_gpu(vendor, index, options);
      } catch (const support::UserError& error) {
        throw support::UserError(fmt::format("cannot open the device '{}': {}", name, error.what()));
      }
    }
  }
  if (name == "auto") name = "cpu";
  return std::make_shared<DeviceState>(std::string(name), kHostMemory, open_on_host(name, options), options);
}

std::vector<DeviceDescription> describe_devices() {
  std::vector<DeviceDescription> all;
  for (const Vendor& vendor : kVendors) {
    for (DeviceDescription& gpu : describe_gpus(vendor)) all.push_back(std::move(gpu));
  }
  std::vector<std::string> on_host = {"cpu", "interp"};
  for (const std::string_view target : gpu_targets()) on_host.push_back(fmt::format("sim:{}", target));
  for (const std::string& name : on_host) {
    try {
      const std::unique_ptr<devices::Device> device = open_on_host(name, {});
      all.push_back({name, device->info().target, device->info().description});
    } catch (const support::UserError& error) {
      all.push_back({.name = name, .description = error.what()});
    }
  }
  return all;
}

std::string automatic_target() {
  for (const Vendor& vendor : kVendors) {
    for (const DeviceDescription& gpu : describe_gpus(vendor)) {
      if (!gpu.target.empty()) return gpu.target;
    }
  }
  return environment("TILEC_CPU", "cpu");
}

}  // namespace tilec::runtime
