#include "tilec/tuned_kernel.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "runtime/exceptions.h"
#include "runtime/tuning/tuner.h"
#include "tilec/error.h"
#include "tilec/module.h"

namespace tilec {

std::string to_string(const Configuration& configuration) {
  std::vector<std::string> settings;
  for (const auto& [name, text] : configuration.macros) settings.push_back(fmt::format("{}={}", name, text));
  for (const auto& [name, value] : configuration.picks) settings.push_back(fmt::format("{}={}", name, value));
  return settings.empty() ? "the only configuration" : fmt::format("{}", fmt::join(settings, " "));
}

std::string_view name_of(TrialStatus status) {
  switch (status) {
    case TrialStatus::Ok:
      return "ok";
    case TrialStatus::Skipped:
      return "skipped";
    case TrialStatus::Wrong:
      return "wrong";
    case TrialStatus::Failed:
      return "failed";
  }
  throw InternalError("unknown status of a trial");
}

TunedKernel Module::autotune(std::string_view name, const Device& device, const Picks& picks,
                             const TuneOptions& options) const {
  if (name.empty()) throw Error("a kernel's name cannot be empty");
  return TunedKernel(runtime::with_public_errors(
      [&] { return std::make_shared<tuning::Tuner>(state_, device.state_, std::string(name), picks, options); }));
}

TunedKernel::TunedKernel(std::shared_ptr<tuning::Tuner> tuner) : tuner_(std::move(tuner)) {}

// The tuner calls the caller's own functions, whose exceptions must come out unchanged, so it converts the others
// itself.

void TunedKernel::launch(const LaunchOptions& options, std::span<const Argument> arguments) const {
  const tuning::Instance& winner = tuner_->choose(arguments, options);
  const LaunchOptions completed = tuner_->subject().launch_options(winner, options, arguments);
  runtime::with_public_errors([&] { winner.kernel->launch(completed, arguments); });
}

Kernel TunedKernel::prepare(std::span<const Argument> arguments, const LaunchOptions& options) const {
  Kernel winner(tuner_->choose(arguments, options).kernel);
  winner.prepare(arguments);
  return winner;
}

TuneResult TunedKernel::tune(std::span<const Argument> arguments, const LaunchOptions& options) const {
  return tuner_->tune(arguments, options);
}

void TunedKernel::fill_table(std::string_view table, const Argument& host) const {
  runtime::with_public_errors([&] { tuner_->fill(table, host); });
}

std::int64_t TunedKernel::value(std::string_view metaparameter) const {
  const tuning::Instance& latest = tuner_->latest();
  const auto found = latest.values.find(metaparameter);
  return found != latest.values.end() ? found->second : Kernel(latest.kernel).value(metaparameter);
}

const Picks& TunedKernel::values() const { return tuner_->latest().values; }

const Signature& TunedKernel::signature() const { return tuner_->untuned().kernel->signature(); }

Kernel TunedKernel::untuned() const { return Kernel(tuner_->untuned().kernel); }

}  // namespace tilec
