#include "tools/tilec/run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tilec/tilec.h"
#include "tools/tilec/arguments.h"
#include "tools/tilec/crashes.h"
#include "tools/tilec/exit_status.h"
#include "tools/tilec/files.h"
#include "tools/tilec/json.h"
#include "tools/tilec/modules.h"
#include "tools/tilec/numbers.h"

namespace tilec::tool {
namespace {

Device open_device(const CommandLine& line) {
  DeviceOptions options{.threads = line.threads, .seed = line.seed};
  // A kernel that is timed runs thousands of times.
  if (line.verb == Verb::Bench) options.print = [](std::string_view) {};
  return Device::open(line.device.value_or("auto"), options);
}

Kernel load_kernel(const CommandLine& line, const Device& device) {
  const Picks picks = parse_picks(line);
  const Module module = load_module(line.files.front(), line);
  if (line.kernel) return module.kernel(*line.kernel, device, picks);
  const std::vector<std::string> names = module.kernel_names(device.target());
  if (names.size() == 1) return module.kernel(names.front(), device, picks);
  // A mistake in the source may be what hides a kernel, or makes a function look like one.
  module.check({.target = device.target(), .picks = picks});
  if (names.empty()) throw Error(fmt::format("{} has no kernel", line.files.front()));
  throw Error(
      fmt::format("{} has several kernels; pick one with --kernel: {}", line.files.front(), fmt::join(names, ", ")));
}

std::vector<std::string_view> split_at_outer_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
    if (text[at] != ',' || depth != 0) continue;
    parts.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  parts.push_back(text.substr(start));
  return parts;
}

/// A kernel with the command line's arguments and grid.
class Launch {
 public:
  explicit Launch(const CommandLine& line)
      : device(open_device(line)), kernel(load_kernel(line, device)), arguments(kernel, device, line.arguments) {
    // As in the source, a parameter hides a metaparameter. Older kernels size their tiles by macros.
    names_ = arguments.integers();
    names_.insert(kernel.values().begin(), kernel.values().end());
    for (const auto& [name, text] : line.defines) {
      const std::optional<std::int64_t> value = parse_long(text);
      if (value) names_.emplace(name, *value);
    }
    if (line.grid) options_.grid = parse_grid(*line.grid);
  }

  std::int64_t value_of(std::string_view option, std::string_view expression) const {
    try {
      return evaluate(expression, names_);
    } catch (const InternalError&) {
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", option, error.what()));
    }
  }

  /// Calls `work` with the kernel compiled, so that a crash within it is the kernel's own.
  template <typename Work>
  auto when_compiled(const Work& work) const {
    std::optional<KernelIsRunning> running;
    if (device.name() == "cpu") {
      kernel.prepare(arguments.values());
      running.emplace();
    }
    return work();
  }

  void operator()() const { kernel.launch(options_, arguments.values()); }

  const Device device;
  const Kernel kernel;
  const Arguments arguments;

 private:
  Grid parse_grid(std::string_view text) const {
    const std::vector<std::string_view> parts = split_at_outer_commas(text);
    std::array<std::int64_t, 3> extents = {1, 1, 1};
    if (parts.size() > extents.size()) throw Error(fmt::format("--grid {}: a grid has at most 3 axes", text));
    for (std::size_t axis = 0; axis < parts.size(); ++axis) extents[axis] = value_of("--grid", parts[axis]);
    return {extents[0], extents[1], extents[2]};
  }

  Picks names_;
  LaunchOptions options_;
};

std::string format_time(double microseconds) {
  if (microseconds < 1e3) return fmt::format("{:.4g} us", microseconds);
  return microseconds < 1e6 ? fmt::format("{:.4g} ms", microseconds / 1e3)
                            : fmt::format("{:.4g} s", microseconds / 1e6);
}

std::string bench_text(const Measurement& measurement, const Launch& launch) {
  std::string text = fmt::format("{} on {}: {} (median of {} runs; least {})", launch.kernel.signature().name,
                                 launch.device.name(), format_time(measurement.timing.median_us),
                                 measurement.timing.runs, format_time(measurement.timing.min_us));
  if (const auto teraflops = measurement.teraflops) {
    text += *teraflops < 1 ? fmt::format(", {:.4g} GFLOP/s", *teraflops * 1e3)
                           : fmt::format(", {:.4g} TFLOP/s", *teraflops);
  }
  if (const auto rate = measurement.gigabytes_per_second) text += fmt::format(", {:.4g} GB/s", *rate);
  return text + "\n";
}

}  // namespace

int run(const CommandLine& line) {
  const Launch launch(line);
  for (const std::string& name : line.printed) launch.arguments.check_is_buffer("--print", name);
  for (const auto& [name, path] : line.results) {
    launch.arguments.check_is_buffer("--out", name);
    OutputFiles::check(path);
  }

  launch.when_compiled([&] { launch(); });
  launch.device.synchronize();

  OutputFiles files;
  for (const auto& [name, path] : line.results) files.add(path, npy::write(launch.arguments.download(name)));
  std::string printed;
  for (const std::string& name : line.printed) printed += launch.arguments.format(name);
  // Even with nothing to print, this finds out whether the kernel's own output was written.
  write_standard_output(printed);
  files.commit();
  return kDone;
}

int bench(const CommandLine& line) {
  const Launch launch(line);
  const auto flops = static_cast<double>(launch.value_of("--flops", line.flops.value_or("0")));
  const auto bytes = static_cast<double>(launch.value_of("--bytes", line.bytes.value_or("0")));

  Measurement measurement{launch.when_compiled([&] { return launch.device.measure([&] { launch(); }); })};
  if (line.flops) measurement.teraflops = flops / measurement.timing.median_us / 1e6;
  if (line.bytes) measurement.gigabytes_per_second = bytes / measurement.timing.median_us / 1e3;
  write_standard_output(line.json ? bench_json(measurement, launch.kernel, launch.device)
                                  : bench_text(measurement, launch));
  return kDone;
}

int list_devices() {
  std::string present;
  std::string absent;
  for (const DeviceDescription& device : Device::list()) {
    if (device.target.empty()) {
      absent += fmt::format("no {}: {}\n", device.name, device.description);
    } else {
      present += fmt::format("{:<12} {}{}\n", device.name, device.description, present.empty() ? " (auto)" : "");
    }
  }
  write_standard_output(absent.empty() ? present : present + "\n" + absent);
  return kDone;
}

}  // namespace tilec::tool
