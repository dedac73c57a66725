#include "runtime/tuning/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "runtime/tuning/candidate.h"
#include "runtime/tuning/search.h"
#include "tilec/error.h"

namespace tilec::tuning {
namespace {

/// A mistake in the source fails every configuration, and there may be billions.
constexpr std::size_t kMostRefusedInARow = 4096;

TuneOptions validated(TuneOptions options) {
  for (const auto& [name, value] :
       {std::pair("budget", options.budget_seconds), std::pair("tolerance", options.tolerance)}) {
    if (value && !(*value >= 0)) throw Error(fmt::format("a {} must be 0 or more, not {}", name, *value));
  }
  return options;
}

/// It was tested only with the picks of its own sweep. The caller's still come first, in Subject::instantiate.
Configuration with_its_picks(const Winner& winner) {
  Configuration configuration = winner.configuration;
  configuration.picks.insert(winner.key.picks.begin(), winner.key.picks.end());
  return configuration;
}

std::vector<std::size_t> keyed_parameters(const runtime::KernelState& kernel) {
  const std::vector<ir::Parameter>& declared = kernel.function().parameters;
  const bool has_retune = std::ranges::any_of(declared, &ir::Parameter::is_retune);
  std::vector<std::size_t> keyed;
  for (std::size_t i = 0; i < kernel.signature().parameters.size(); ++i) {
    if (has_retune ? declared[i].is_retune : is_integer(kernel.signature().parameters[i].type)) keyed.push_back(i);
  }
  return keyed;
}

}  // namespace

Tuner::Tuner(std::shared_ptr<const runtime::ModuleState> module, std::shared_ptr<runtime::DeviceState> device,
             std::string name, Picks picks, TuneOptions options)
    : subject_(std::move(module), std::move(device), std::move(name), std::move(picks), validated(std::move(options))),
      space_(subject_),
      winners_(subject_),
      untuned_(first_that_compiles()),
      keyed_(keyed_parameters(*untuned_.kernel)) {}

bool Tuner::sweeps_at_launch() const {
  return !subject_.options().stored_only && subject_.options().tuning_file.empty();
}

Instance Tuner::first_that_compiles() const {
  // A source may need the macros that were swept, and then only a winner knows them.
  if (!sweeps_at_launch()) {
    const std::optional<Winner> nearest = Winners::nearest(winners_.stored(), winners_.key_for({}));
    const bool may_be_swept = !subject_.options().stored_only;
    if (!nearest && !may_be_swept) winners_.throw_none_is_stored({});
    try {
      if (nearest && subject_.options().sweeps.empty()) return subject_.instantiate(with_its_picks(*nearest));
    } catch (const Error&) {
      if (!may_be_swept) throw;
    }
  }
  Search search(space_.lattice(), Order::Guided);
  std::vector<Trial> refused;
  std::exception_ptr first_failure;
  for (auto point = search.next(); point && refused.size() < kMostRefusedInARow; point = search.next()) {
    try {
      return subject_.instantiate(space_.at(*point));
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
      refused.push_back({space_.at(*point), TrialStatus::Skipped, 0, reason_for(std::current_exception())});
      search.record(*point, std::nullopt);
    }
  }
  throw_none_is_ok(subject_.name(), refused, first_failure);
}

void Tuner::check_count(std::span<const Argument> arguments) const {
  // The kernel has the words for it.
  if (arguments.size() != untuned_.kernel->signature().parameters.size()) {
    runtime::with_public_errors([&] { untuned_.kernel->prepare(arguments); });
  }
}

Key Tuner::key_for(std::span<const Argument> arguments) const {
  Picks rounded;
  for (const std::size_t i : keyed_)
    rounded[untuned_.kernel->signature().parameters[i].name] = round_for_key(arguments[i]);
  return winners_.key_for(std::move(rounded));
}

const Instance* Tuner::find(std::span<const Argument> arguments) const {
  const auto rounded = [&](std::size_t i) { return round_for_key(arguments[i]); };
  const Choice* choice = newest_.load(std::memory_order_acquire);
  while (choice != nullptr && !std::ranges::equal(choice->key, keyed_, {}, {}, rounded)) choice = choice->older;
  return choice == nullptr ? nullptr : choice->instance;
}

const Instance& Tuner::choose(std::span<const Argument> arguments, const LaunchOptions& options) {
  check_count(arguments);
  const Instance* chosen = find(arguments);
  if (chosen == nullptr) {
    const std::scoped_lock lock(mutex_);
    return choose_anew(arguments, options);
  }
  // Threads that launch with one key only read this, so they do not pass its cache line back and forth.
  if (chosen != latest_.load(std::memory_order_relaxed)) latest_.store(chosen, std::memory_order_release);
  return *chosen;
}

const Instance& Tuner::choose_anew(std::span<const Argument> arguments, const LaunchOptions& options) {
  if (const Instance* chosen_meanwhile = find(arguments)) return *chosen_meanwhile;
  if (sweeps_at_launch()) {
    return remember(arguments, sweep_and_store(arguments, options, AfterBudget::TakeItsWinner).best.configuration);
  }
  const Key key = key_for(arguments);
  const std::optional<Winner> winner = winners_.find(key);
  if (!winner) winners_.throw_none_is_stored(key.arguments);
  return remember(arguments, with_its_picks(*winner));
}

TuneResult Tuner::tune(std::span<const Argument> arguments, const LaunchOptions& options) {
  check_count(arguments);
  const std::scoped_lock lock(mutex_);
  TuneResult result = sweep_and_store(arguments, options, AfterBudget::GoOn);
  remember(arguments, result.best.configuration);
  return result;
}

TuneResult Tuner::sweep_and_store(std::span<const Argument> arguments, const LaunchOptions& options,
                                  AfterBudget after_budget) {
  const Key key = key_for(arguments);
  TuneResult result = sweep(subject_, space_, {untuned_.kernel->signature(), arguments, options}, key, after_budget);
  winners_.add(key, result.best);
  return result;
}

const Instance& Tuner::remember(std::span<const Argument> arguments, const Configuration& winner) {
  auto instance = instances_.find(winner);
  if (instance == instances_.end()) {
    instance = instances_.emplace(winner, subject_.instantiate(winner)).first;
    subject_.module().report(instance->second.warnings);
  }
  Choice& choice = choices_.emplace_back(Choice{.instance = &instance->second, .older = newest_.load()});
  for (const std::size_t i : keyed_) choice.key.push_back(round_for_key(arguments[i]));
  newest_.store(&choice, std::memory_order_release);
  latest_.store(choice.instance, std::memory_order_release);
  return *choice.instance;
}

void Tuner::fill(std::string_view table, const Argument& host) {
  const std::scoped_lock lock(mutex_);
  untuned_.kernel->fill(table, host);
  for (const auto& [configuration, instance] : instances_) instance.kernel->fill(table, host);
  subject_.remember_table(table, host);
}

}  // namespace tilec::tuning
