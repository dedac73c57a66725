// Runs a file of LLVM IR on the simulator, for check_simulator.py. The exit statuses are those of `tilec`.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/devices/sim/device.h"
#include "runtime/devices/sim/simulator.h"
#include "support/error.h"

namespace {

namespace devices = tilec::devices;

constexpr const char* kUsage =
    "usage: simulate FILE.ll TARGET KERNEL THREADS SHARED_BYTES GRID_X GRID_Y SEED ARGUMENT...\n"
    "An argument is a value's bits as an integer, or @FILE for a buffer that is read and then written back.\n";
constexpr std::size_t kFirstArgument = 8;

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw tilec::support::UserError("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

void simulate(const std::vector<std::string>& words) {
  const auto device = devices::sim::open_device({.target = words[1]});
  std::vector<std::uint64_t> arguments;
  std::vector<devices::Region> regions;
  for (const std::string& word : std::span(words).subspan(kFirstArgument)) {
    if (!word.starts_with('@')) {
      arguments.push_back(std::stoull(word));
      continue;
    }
    const std::string bytes = read_file(word.substr(1));
    arguments.push_back(device->allocate(bytes.size()));
    device->write(arguments.back(), std::as_bytes(std::span(bytes)), nullptr);
    regions.push_back({arguments.back(), bytes.size(), std::string_view(word).substr(1)});
  }
  std::ranges::sort(regions, {}, &devices::Region::address);

  const auto number = [&](std::size_t index) { return static_cast<std::uint32_t>(std::stoul(words[index])); };
  const devices::sim::Kernel kernel(read_file(words[0]), words[1], words[2]);
  kernel.launch({.grid = {number(5), number(6), 1}, .arguments = arguments, .regions = regions},
                {.threads = static_cast<int>(number(3)), .shared_bytes = number(4), .seed = number(7)});
  for (const devices::Region& region : regions) {
    std::ofstream(std::string(region.name), std::ios::binary)
        .write(reinterpret_cast<const char*>(region.address), static_cast<std::streamsize>(region.bytes));
  }
}

}  // namespace

int main(int count, char** words) {
  if (count <= static_cast<int>(kFirstArgument)) {
    fmt::print(stderr, "{}", kUsage);
    return 2;
  }
  try {
    simulate({words + 1, words + count});
    return 0;
  } catch (const devices::Fault& fault) {
    fmt::print(stderr, "{}\n", devices::to_string(fault));
    return 3;
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
