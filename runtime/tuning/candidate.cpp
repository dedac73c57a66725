#include "runtime/tuning/candidate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <future>
#include <set>
#include <utility>

#include "support/large_stack.h"
#include "tilec/error.h"

namespace tilec::tuning {
namespace {

constexpr std::size_t kMostReasonsShown = 20;

/// Untyped buffers would pass a launch's own checks, and be overrun if a macro widened their elements.
bool takes_the_same(const Parameter& a, const Parameter& b) {
  if (a.name != b.name || a.type != b.type) return false;
  return !a.pointee || (a.pointee->scalar == b.pointee->scalar && a.pointee->bytes == b.pointee->bytes);
}

Candidate compile(const Subject& subject, const Call& call, const Configuration& configuration) {
  try {
    Candidate candidate{.configuration = configuration, .instance = subject.instantiate(configuration)};
    runtime::KernelState& kernel = *candidate.instance.kernel;
    if (!std::ranges::equal(kernel.signature().parameters, call.signature.parameters, takes_the_same)) {
      throw Error("its parameters differ from those of the first configuration");
    }
    runtime::with_public_errors([&] {
      candidate.spilled_bytes = kernel.prepare(call.arguments).spilled_bytes();
      candidate.effects = support::on_large_stack([&] { return effects_of(kernel.function()); });
      if (!candidate.effects.has_asserts || subject.module().options().checked || subject.device().info().is_checking) {
        return;
      }
      candidate.checked = subject.instantiate(configuration, /*checked=*/true);
      candidate.checked->kernel->prepare(call.arguments);
    });
    return candidate;
  } catch (const Error&) {
    return {.configuration = configuration, .failure = std::current_exception()};
  }
}

}  // namespace

std::vector<Candidate> compile_candidates(const Subject& subject, const Call& call,
                                          const std::vector<Configuration>& configurations) {
  // The first is compiled on this thread, and so is any for which no thread can be started.
  std::vector<std::future<Candidate>> futures;
  for (const Configuration& configuration : configurations) {
    const std::launch policy = futures.empty() ? std::launch::deferred : std::launch::async | std::launch::deferred;
    futures.push_back(std::async(policy, [&] { return compile(subject, call, configuration); }));
  }
  std::vector<Candidate> candidates;
  for (std::future<Candidate>& future : futures) candidates.push_back(future.get());
  return candidates;
}

std::string reason_for(const std::exception_ptr& failure) {
  std::string reason;
  try {
    std::rethrow_exception(failure);
  } catch (const CompileError& error) {
    const auto first = std::ranges::find(error.diagnostics(), Severity::Error, &Diagnostic::severity);
    if (first == error.diagnostics().end()) return "it does not compile";
    reason = first->line == 0 ? first->message
                              : fmt::format("{}:{}:{}: {}", first->file, first->line, first->column, first->message);
  } catch (const InternalError& error) {
    reason = fmt::format("a bug in tilec: {}", error.what());
  } catch (const Error& error) {
    reason = error.what();
  }
  for (std::size_t end = reason.find('\n'); end != std::string::npos; end = reason.find('\n', end)) {
    const std::size_t next = reason.find_first_not_of(" \n", end);
    reason.replace(end, next - end, next == std::string::npos ? "" : "; ");
  }
  return reason;
}

void throw_none_is_ok(const std::string& kernel, const std::vector<Trial>& trials,
                      const std::exception_ptr& first_failure) {
  std::set<std::string> reasons;
  std::string lines;
  for (const Trial& trial : trials) {
    if (!reasons.insert(trial.reason).second || reasons.size() > kMostReasonsShown) continue;
    const auto others = std::ranges::count(trials, trial.reason, &Trial::reason) - 1;
    lines += fmt::format("\n  {}{}: {}: {}", to_string(trial.configuration),
                         others > 0 ? fmt::format(" and {} more", others) : "", name_of(trial.status), trial.reason);
  }
  if (reasons.size() == 1 && first_failure) std::rethrow_exception(first_failure);
  if (reasons.size() > kMostReasonsShown) {
    lines += fmt::format("\n  and {} other reasons", reasons.size() - kMostReasonsShown);
  }
  throw Error(fmt::format("cannot tune '{}': no configuration is usable{}", kernel, lines));
}

}  // namespace tilec::tuning
