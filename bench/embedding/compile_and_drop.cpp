// compile_and_drop [CYCLES]: opens the cpu device, compiles a new kernel, runs it and drops everything, 10,000 times by
// default. Fails if the process then holds more than it did after a warm-up.

#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include "tilec/tilec.h"

namespace {

constexpr long kWarmUpCycles = 30;
/// The least that `malloc` hands out is 32 bytes, so one block lost in each cycle exceeds this.
constexpr std::int64_t kHeapBytesPerCycle = 16;
/// The allocator counts the free blocks that it keeps for each thread as in use, and maps arenas as it sees fit.
constexpr std::int64_t kHeapSlack = 32 << 10;
constexpr std::int64_t kMappingSlack = 8;

struct Holdings {
  std::int64_t heap_bytes = 0;
  std::int64_t mappings = 0;
  std::int64_t code_bytes = 0;
  std::int64_t files = 0;
};

Holdings holdings() {
  Holdings held;
  const struct mallinfo2 heap = mallinfo2();
  held.heap_bytes = static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line); ++held.mappings) {
    const bool is_code = line.find(" r-xp ") != std::string::npos;
    if (is_code)
      held.code_bytes += std::stoll(line.substr(line.find('-') + 1), nullptr, 16) - std::stoll(line, nullptr, 16);
  }
  held.files = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  return held;
}

/// Names and constants differ each time, so that whatever keeps one copy of each would grow.
void cycle(long number) {
  const std::string text = std::to_string(number);
  const tilec::Device device = tilec::Device::open("cpu");
  const tilec::Module module =
      tilec::Module::from_source("kernel void k" + text + "(long* X) grid(1) { *X = " + text + "; }", {.cache = false});
  long result = -1;
  module.kernel("k" + text, device)(&result);
  if (result != number) throw std::runtime_error("a kernel gave the wrong result");
}

bool holds_steady(long cycles) {
  for (long number = 0; number < kWarmUpCycles; ++number) cycle(number);
  const Holdings before = holdings();
  for (long number = 0; number < cycles; ++number) cycle(kWarmUpCycles + number);
  const Holdings after = holdings();
  std::printf("growth over %ld cycles: %ld bytes of heap, %ld bytes of code, %ld mappings, %ld open files\n", cycles,
              after.heap_bytes - before.heap_bytes, after.code_bytes - before.code_bytes,
              after.mappings - before.mappings, after.files - before.files);
  return after.heap_bytes - before.heap_bytes <= std::max(kHeapSlack, kHeapBytesPerCycle * cycles) &&
         after.code_bytes <= before.code_bytes && after.mappings - before.mappings <= kMappingSlack &&
         after.files <= before.files;
}

}  // namespace

int main(int count, char** words) {
  try {
    return holds_steady(count > 1 ? std::stol(words[1]) : 10000) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
