#pragma once
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/tuning/space.h"
#include "runtime/tuning/subject.h"
#include "runtime/tuning/sweep.h"
#include "runtime/tuning/winners.h"

namespace tilec::tuning {

/// What a tilec::TunedKernel shares: the winner for each key met so far. Finding one allocates nothing and takes no
/// lock.
class Tuner {
 public:
  /// Throws if no configuration gets through the front end.
  Tuner(std::shared_ptr<const runtime::ModuleState> module, std::shared_ptr<runtime::DeviceState> device,
        std::string name, Picks picks, TuneOptions options);

  const Subject& subject() const { return subject_; }
  const Instance& untuned() const { return untuned_; }
  /// The last that was chosen.
  const Instance& latest() const { return *latest_.load(std::memory_order_acquire); }

  /// Sweeps if it must, and may.
  const Instance& choose(std::span<const Argument> arguments, const LaunchOptions& options);
  TuneResult tune(std::span<const Argument> arguments, const LaunchOptions& options);
  void fill(std::string_view table, const Argument& host);

 private:
  /// They form a list that only grows, at its head, where a later choice hides an earlier one.
  struct Choice {
    std::vector<std::int64_t> key;
    const Instance* instance = nullptr;
    const Choice* older = nullptr;
  };

  bool sweeps_at_launch() const;
  Instance first_that_compiles() const;
  void check_count(std::span<const Argument> arguments) const;
  Key key_for(std::span<const Argument> arguments) const;
  const Instance* find(std::span<const Argument> arguments) const;
  // These three need the mutex.
  const Instance& choose_anew(std::span<const Argument> arguments, const LaunchOptions& options);
  TuneResult sweep_and_store(std::span<const Argument> arguments, const LaunchOptions& options,
                             AfterBudget after_budget);
  const Instance& remember(std::span<const Argument> arguments, const Configuration& winner);

  Subject subject_;
  Space space_;
  Winners winners_;
  Instance untuned_;
  /// The positions of the parameters that are in the key.
  std::vector<std::size_t> keyed_;

  std::atomic<const Choice*> newest_ = nullptr;
  std::atomic<const Instance*> latest_ = &untuned_;
  std::mutex mutex_;
  std::deque<Choice> choices_;
  std::map<Configuration, Instance> instances_;
};

}  // namespace tilec::tuning
