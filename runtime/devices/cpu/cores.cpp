#include "runtime/devices/cpu/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <thread>

namespace tilec::devices::cpu {
namespace {

int cores_in_affinity_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) return CPU_COUNT(&mask);
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// This process's place in the unified hierarchy.
std::filesystem::path own_cgroup() {
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("0::/")) return line.substr(3);
  }
  return "/";
}

}  // namespace

std::optional<int> cores_in_quota(std::string_view cpu_max) {
  std::istringstream words{std::string(cpu_max)};
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(words >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, std::numeric_limits<int>::max()));
}

int usable_cores() {
  int cores = cores_in_affinity_mask();
  std::filesystem::path group = "/sys/fs/cgroup";
  for (const std::filesystem::path& level : own_cgroup()) {
    group /= level.relative_path();
    std::ifstream file(group / "cpu.max");
    std::string line;
    if (std::getline(file, line)) cores = std::min(cores, cores_in_quota(line).value_or(cores));
  }
  return std::max(cores, 1);
}

}  // namespace tilec::devices::cpu
