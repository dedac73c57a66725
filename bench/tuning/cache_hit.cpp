// Times the way from a source file to a kernel that is loaded on the cpu device, with and without the cache.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <string>
#include <vector>

#include "tilec/tilec.h"

namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// Milliseconds from the start.
struct Times {
  double parsed = 0;
  double loaded = 0;
};

Times load(const std::string& name, const tilec::Device& device, const tilec::ModuleOptions& options) {
  const auto start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double, std::milli>(Clock::now() - start).count(); };
  const tilec::Module module = tilec::Module::from_file(fs::path(BENCH_FOLDER) / "kernels" / (name + ".tl"), options);
  const std::string first = module.kernel_names(device.target()).at(0);
  const double parsed = elapsed();
  const tilec::Kernel kernel = module.kernel(first, device);
  return {parsed, elapsed()};
}

Times median_load(int rounds, const std::string& name, const tilec::Device& device,
                  const tilec::ModuleOptions& options) {
  std::vector<Times> times;
  for (int round = 0; round < rounds; ++round) times.push_back(load(name, device, options));
  std::ranges::sort(times, {}, &Times::loaded);
  return times[times.size() / 2];
}

void run(const fs::path& directory) {
  const tilec::Device device = tilec::Device::open("cpu");
  fmt::print("{}; medians, in ms\n{:<10} {:>8} {:>8} {:>17} {:>6}\n", device.description(), "kernel", "compile", "hit",
             "of which parsing", "ratio");
  for (const char* name : {"add", "softmax", "layernorm", "matmul", "attention"}) {
    // With specialisation off, Module::kernel compiles and loads.
    const Times compile = median_load(3, name, device, {.specialize = false, .cache = false});
    const Times hit = median_load(101, name, device, {.specialize = false, .cache_directory = directory});
    fmt::print("{:<10} {:>8.1f} {:>8.2f} {:>17.2f} {:>6.0f}\n", name, compile.loaded, hit.loaded, hit.parsed,
               compile.loaded / hit.loaded);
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
