// Times every configuration of a matmul once, then replays guided and random searches against those times.
//
//     search_quality [DEVICE [SIZE]]
//
// The times stay in the cache, so a second run only replays.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "runtime/tuning/search.h"
#include "tilec/tilec.h"

namespace {

using tilec::tuning::Point;
using Lists = std::map<std::string, std::vector<std::int64_t>>;
/// No time for one that is not Ok.
using Times = std::map<tilec::Picks, std::optional<double>>;

constexpr int kReplays = 100;
constexpr double kNear = 1.05;

Lists space_for(const tilec::Device& device) {
  const std::vector<std::int64_t> extents = {16, 32, 64, 128, 256};
  if (device.name() == "cpu") return {{"GROUP", {1, 8}}, {"TK", extents}, {"TM", extents}, {"TN", extents}};
  return {{"NUM_STAGES", {2, 3}}, {"NUM_WARPS", {4, 8}}, {"TK", {16, 32, 64}}, {"TM", extents}, {"TN", extents}};
}

template <typename T>
Times time_all(const tilec::Device& device, const std::string& type, const Lists& lists, int size) {
  tilec::TuneOptions options;
  for (const auto& [name, values] : lists) {
    for (const std::int64_t value : values) options.sweeps[name].push_back(std::to_string(value));
  }
  const tilec::Module module =
      tilec::Module::from_file(BENCH_FOLDER "/kernels/matmul.tl", {.defines = {{"TYPE", type}}});
  std::vector<T> host(static_cast<std::size_t>(size) * size);
  std::mt19937 random(1);
  for (T& value : host) value = std::uniform_real_distribution<float>(-1, 1)(random);
  const tilec::Buffer<T> in = device.upload(host);
  const tilec::Buffer<T> out = device.allocate<T>(host.size());
  const tilec::TuneResult result = module.autotune("matmul", device, {}, options).tune(in, in, out, size, size, size);
  Times times;
  for (const tilec::Trial& trial : result.trials) {
    tilec::Picks picks = trial.configuration.picks;
    std::erase_if(picks, [&](const auto& pick) { return !lists.contains(pick.first); });
    times[picks] = trial.status == tilec::TrialStatus::Ok ? std::optional(trial.median_us) : std::nullopt;
  }
  return times;
}

double guided_search(Lists lists, const Times& times, std::size_t trials, int seed) {
  // A search starts from the first candidates, so each replay lists them in another order.
  std::mt19937 random(seed);
  tilec::tuning::Lattice lattice;
  for (auto& [name, values] : lists) {
    std::ranges::shuffle(values, random);
    lattice.axes.push_back(tilec::tuning::axis_for(values));
  }
  tilec::tuning::Search search(lattice, tilec::tuning::Order::Guided, seed);
  double best = INFINITY;
  while (trials > 0) {
    // As a sweep does on four cores or more, it picks four before it learns of any.
    std::vector<Point> batch;
    for (; trials > 0 && batch.size() < tilec::tuning::kMostInGuidedBatch; --trials)
      batch.push_back(search.next().value());
    for (const Point& point : batch) {
      tilec::Picks picks;
      for (const auto& [name, values] : lists) picks.emplace(name, values[point[picks.size()]]);
      search.record(point, times.at(picks));
      best = std::min(best, times.at(picks).value_or(INFINITY));
    }
  }
  return best;
}

double random_search(std::vector<double> times, std::size_t trials, int seed) {
  std::ranges::shuffle(times, std::mt19937(seed));
  times.resize(trials);
  return std::ranges::min(times);
}

void print_row(const char* search, std::size_t trials, double best_us, const auto& replay) {
  std::vector<double> ratios;
  for (int seed = 0; seed < kReplays; ++seed) ratios.push_back(replay(seed) / best_us);
  std::ranges::sort(ratios);
  const auto near = std::ranges::upper_bound(ratios, kNear) - ratios.begin();
  fmt::print("{:<7} {:>6} {:>7.3f} {:>7.3f} {:>7.3f} {:>9}%\n", search, trials, ratios[kReplays / 2],
             ratios[kReplays * 9 / 10], ratios.back(), near * 100 / kReplays);
}

void run(const std::string& device_name, int size) {
  const tilec::Device device = tilec::Device::open(device_name);
  const Lists lists = space_for(device);
  const Times times = device.name() == "cpu" ? time_all<float>(device, "float", lists, size)
                                             : time_all<tilec::Half>(device, "half", lists, size);
  std::vector<double> sorted;
  for (const auto& [picks, us] : times) sorted.push_back(us.value_or(INFINITY));
  std::ranges::sort(sorted);
  const double best = sorted.front();
  fmt::print("matmul of size {} on {}: {} configurations; best {:.4g} us, median {:.2f} times that, {} within 5%\n",
             size, device.description(), sorted.size(), best, sorted[sorted.size() / 2] / best,
             std::ranges::upper_bound(sorted, best * kNear) - sorted.begin());
  fmt::print("the winner's time over the best, in {} replays\n", kReplays);
  fmt::print("{:<7} {:>6} {:>7} {:>7} {:>7} {:>10}\n", "search", "trials", "median", "90th", "worst", "within 5%");
  for (const std::size_t trials : {times.size() / 10, times.size() / 4}) {
    print_row("guided", trials, best, [&](int seed) { return guided_search(lists, times, trials, seed); });
    print_row("random", trials, best, [&](int seed) { return random_search(sorted, trials, seed); });
  }
}

}  // namespace

int main(int count, char** words) {
  try {
    run(count > 1 ? words[1] : "auto", count > 2 ? std::stoi(words[2]) : 384);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
