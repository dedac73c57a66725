// Times the way from a source file to a kernel that is loaded on the cpu device, with and without the cache.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "tilec/tilec.h"

namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// In milliseconds.
struct Times {
  /// Reading, parsing and checking the source, which a hit does too.
  double front_end = INFINITY;
  /// From the IR to a kernel that can be launched.
  double loading = INFINITY;
};

Times load(const std::string& name, const tilec::Device& device, const tilec::ModuleOptions& options) {
  const auto start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double, std::milli>(Clock::now() - start).count(); };
  const tilec::Module module = tilec::Module::from_file(fs::path(BENCH_FOLDER) / "kernels" / (name + ".tl"), options);
  const tilec::Kernel kernel = module.kernel(name, device);
  const double front_end = elapsed();
  std::vector<tilec::Argument> arguments;
  for (const tilec::Parameter& parameter : kernel.signature().parameters) {
    arguments.push_back(parameter.pointee ? tilec::Argument(nullptr) : tilec::Argument(1024));
  }
  kernel.prepare(arguments);
  return {front_end, elapsed() - front_end};
}

Times fastest(int rounds, const std::string& name, const tilec::Device& device, const tilec::ModuleOptions& options) {
  Times least;
  for (int round = 0; round < rounds; ++round) {
    const Times times = load(name, device, options);
    least = {std::min(least.front_end, times.front_end), std::min(least.loading, times.loading)};
  }
  return least;
}

void run(const fs::path& directory) {
  const tilec::Device device = tilec::Device::open("cpu");
  fmt::print("{}; the fastest round, in ms\n{:<10} {:>10} {:>13} {:>9}\n", device.description(), "kernel", "front end",
             "then compile", "or a hit");
  for (const char* name : {"add", "softmax", "layernorm", "matmul", "attention"}) {
    const Times miss = fastest(5, name, device, {.cache = false});
    const Times hit = fastest(100, name, device, {.cache_directory = directory});
    fmt::print("{:<10} {:>10.2f} {:>13.1f} {:>9.2f}\n", name, hit.front_end, miss.loading, hit.loading);
  }
}

}  // namespace

int main() {
  std::string directory = fs::temp_directory_path() / "tilec-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) {
    fmt::print(stderr, "cannot make {}\n", directory);
    return EXIT_FAILURE;
  }
  int status = EXIT_SUCCESS;
  try {
    run(directory);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    status = EXIT_FAILURE;
  }
  fs::remove_all(directory);
  return status;
}
