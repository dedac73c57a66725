#include "runtime/tuning/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/devices/cpu/cores.h"
#include "runtime/tuning/judge.h"
#include "runtime/tuning/search.h"
#include "tilec/tilec.h"

namespace tilec::tuning {
namespace {

/// A model of the times has nothing to go on before most of a space this small is tried.
constexpr std::uint64_t kMostInSmallSpace = 12;
constexpr std::uint64_t kMostWithoutBudget = 100'000;

bool is_ok(const Trial& trial) { return trial.status == TrialStatus::Ok; }

/// Beyond the winner's key, all that can change how a trial turns out.
std::string journal_key(const Subject& subject, const Space& space, const Key& key) {
  return fmt::format("trials {} {} {} {} {}\n{}{}", version(), write_key(key), subject.options().tolerance.value_or(-1),
                     subject.module().options().warnings_are_errors, subject.options().label.size(),
                     subject.options().label, space.fingerprint());
}

class Sweep {
 public:
  Sweep(const Subject& subject, const Space& space, const Call& call, const Key& key)
      : subject_(subject),
        options_(subject.options()),
        space_(space),
        call_(call),
        key_(key),
        journal_key_(journal_key(subject, space, key)),
        order_(options_.budget_seconds && space.size() > kMostInSmallSpace ? Order::Guided : Order::Listed),
        judge_(subject, call) {}

  TuneResult run(AfterBudget after_budget) {
    journal_ = usable_journal(subject_.module().store().read(cache::Shelf::Tuning, journal_key_).value_or(""));
    resume();
    const bool is_settled =
        journal_.is_concluded && options_.budget_seconds && after_budget == AfterBudget::TakeItsWinner;
    if (journal_.trials.size() < space_.size() && !is_settled) {
      // On a CPU another sweep's compiling would upset the times, and on any device its kernels would.
      const std::scoped_lock lock(subject_.device().sweep_mutex());
      start_ = std::chrono::steady_clock::now();
      if (best() != nullptr && !recover_reference()) {
        // Without the trials that killed a process, it would be killed again.
        std::erase_if(journal_.trials, [](const Trial& trial) { return trial.status != TrialStatus::Failed; });
      }
      try_the_rest();
    } else if (tried_ > 0 || best() == nullptr) {
      conclude();
    }
    if (best() == nullptr) throw_none_is_ok(subject_.name(), journal_.trials, first_refusal_);
    return {*best(), journal_.trials, space_.size(), measured_, tried_ == 0};
  }

 private:
  bool is_listed(const Trial& trial) const { return space_.locate(trial.configuration).has_value(); }

  Journal usable_journal(std::string_view text) const {
    Journal journal;
    try {
      if (!text.empty()) journal = read_journal(text);
    } catch (const FormatError&) {
      return {};
    }
    if (!std::ranges::all_of(journal.trials, [&](const Trial& trial) { return is_listed(trial); })) return {};
    if (reference_of(journal) != nullptr) return journal;
    // With none that ran, the arguments may have been at fault, and the key holds little of them. But the fault that
    // cut a sweep short would cut this one short too.
    if (journal.is_concluded) return {};
    std::erase_if(journal.trials, [](const Trial& trial) { return trial.status != TrialStatus::Failed; });
    return journal;
  }

  void resume() {
    for (const Trial& trial : options_.resumed.trials) {
      if (!is_listed(trial)) continue;
      const auto same = std::ranges::find(journal_.trials, trial.configuration, &Trial::configuration);
      (same == journal_.trials.end() ? journal_.trials.emplace_back() : *same) = trial;
      ++tried_;
      measured_ += is_ok(trial) ? 1 : 0;
    }
  }

  /// Gives what is then stored, with the trials that other processes have added.
  Journal save_journal() const {
    Journal merged = journal_;
    subject_.module().store().update(cache::Shelf::Tuning, journal_key_, [&](std::string_view text) {
      merged = merge(journal_, usable_journal(text));
      return write_journal(key_, merged);
    });
    return merged;
  }

  void conclude() {
    journal_.is_concluded = true;
    Journal merged = save_journal();
    if (best() != nullptr) journal_ = std::move(merged);
  }

  /// The reference's output is not stored, and the buffers may now hold something else.
  bool recover_reference() {
    const Trial& reference = *std::ranges::find_if(journal_.trials, is_ok);
    const Candidate candidate = std::move(compile_candidates(subject_, call_, {reference.configuration})[0]);
    const bool has_run = is_ok(run_trial(candidate, /*is_timed=*/false));
    judge_.restore();
    return has_run;
  }

  void try_the_rest() {
    journal_.is_concluded = false;
    Search search(space_.lattice(), order_);
    const auto record = [&](const Trial& trial) {
      search.record(*space_.locate(trial.configuration), is_ok(trial) ? std::optional(trial.median_us) : std::nullopt);
    };
    std::ranges::for_each(journal_.trials, record);
    while (!is_out_of_time()) {
      show_progress(nullptr);
      const std::vector<Configuration> batch = next_batch(search);
      if (batch.empty()) break;
      for (const Candidate& candidate : compile_candidates(subject_, call_, batch)) {
        if (is_out_of_time()) break;
        record(journal_.trials.emplace_back(run_trial(candidate, /*is_timed=*/true)));
        ++tried_;
        latest_ = journal_.trials.back();
        measured_ += is_ok(*latest_) ? 1 : 0;
        if (!candidate.failure) {
          // After a GPU's fault nothing can be restored. With the trial saved first, the next process gets past it.
          save_journal();
          judge_.restore();
        }
        show_progress(nullptr);
      }
    }
    conclude();
    show_progress(nullptr);
  }

  std::vector<Configuration> next_batch(Search& search) const {
    std::size_t size = options_.jobs > 0 ? options_.jobs : devices::cpu::usable_cores();
    if (order_ == Order::Guided) size = std::min(size, kMostInGuidedBatch);
    std::vector<Configuration> batch;
    while (batch.size() < size) {
      const std::optional<Point> point = search.next();
      if (!point) break;
      batch.push_back(space_.at(*point));
    }
    return batch;
  }

  /// If it returns, the buffers are still to be restored.
  Trial run_trial(const Candidate& candidate, bool is_timed) {
    if (candidate.failure) return refused(candidate, candidate.failure);
    if (auto objection = judge_.objection(candidate)) {
      return {candidate.configuration, TrialStatus::Skipped, 0, std::move(*objection)};
    }
    judge_.protect_memory(candidate);
    show_progress(&candidate.configuration);
    try {
      if (auto difference = judge_.check(candidate)) {
        return {candidate.configuration, TrialStatus::Wrong, 0, std::move(*difference)};
      }
      const std::optional<double> best_us = best() == nullptr ? std::nullopt : std::optional(best()->median_us);
      return {candidate.configuration, TrialStatus::Ok, is_timed ? judge_.time(candidate, best_us) : 0};
    } catch (const LaunchError&) {
      return refused(candidate, std::current_exception());
    } catch (const Error&) {
      if (best() == nullptr) judge_.forget_reference();
      return {candidate.configuration, TrialStatus::Failed, 0, reason_for(std::current_exception())};
    } catch (...) {
      judge_.restore();
      throw;
    }
  }

  Trial refused(const Candidate& candidate, const std::exception_ptr& failure) {
    if (!first_refusal_) first_refusal_ = failure;
    return {candidate.configuration, TrialStatus::Skipped, 0, reason_for(failure)};
  }

  const Trial* best() const {
    const auto found = std::ranges::min_element(
        journal_.trials, {}, [](const Trial& trial) { return std::pair(!is_ok(trial), trial.median_us); });
    return found != journal_.trials.end() && is_ok(*found) ? &*found : nullptr;
  }

  double elapsed_seconds() const {
    return options_.resumed.seconds + std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  bool is_out_of_time() const {
    return options_.budget_seconds && measured_ > 0 && elapsed_seconds() >= *options_.budget_seconds;
  }

  void show_progress(const Configuration* running) const {
    if (!options_.on_progress) return;
    std::optional<double> left;
    if (measured_ > 0) {
      left =
          elapsed_seconds() / static_cast<double>(tried_) * static_cast<double>(space_.size() - journal_.trials.size());
    }
    if (options_.budget_seconds) {
      const double allowed = std::max(*options_.budget_seconds - elapsed_seconds(), 0.0);
      left = std::min(left.value_or(allowed), allowed);
    }
    options_.on_progress({journal_.trials.size(), space_.size(), elapsed_seconds(), left, best(), running,
                          latest_ ? &*latest_ : nullptr});
  }

  const Subject& subject_;
  const TuneOptions& options_;
  const Space& space_;
  const Call& call_;
  const Key& key_;
  std::string journal_key_;
  Order order_;
  Judge judge_;

  Journal journal_;
  std::exception_ptr first_refusal_;
  /// These four are of this call alone.
  std::chrono::steady_clock::time_point start_;
  std::size_t tried_ = 0;
  std::size_t measured_ = 0;
  std::optional<Trial> latest_;
};

}  // namespace

TuneResult sweep(const Subject& subject, const Space& space, const Call& call, const Key& key,
                 AfterBudget after_budget) {
  if (space.size() > kMostWithoutBudget && !subject.options().budget_seconds) {
    throw Error(fmt::format("cannot tune '{}': it has more than {} configurations, so it needs a budget",
                            subject.name(), kMostWithoutBudget));
  }
  return Sweep(subject, space, call, key).run(after_budget);
}

}  // namespace tilec::tuning
