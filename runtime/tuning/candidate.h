#pragma once
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/tuning/effects.h"
#include "runtime/tuning/subject.h"

namespace tilec::tuning {

/// The launch that a sweep repeats.
struct Call {
  const Signature& signature;
  std::span<const Argument> arguments;
  LaunchOptions options;
};

/// A configuration, compiled and loaded for one call's arguments.
struct Candidate {
  Configuration configuration;
  /// The tilec::Error that kept it from being made, in which case the rest is empty.
  std::exception_ptr failure;
  Instance instance;
  /// With `assert` on, where that is another binary.
  std::optional<Instance> checked;
  Effects effects;
  /// For each thread.
  std::int64_t spilled_bytes = 0;
};

/// Compiles them all at once, each on a thread of its own, and returns when none is left running.
std::vector<Candidate> compile_candidates(const Subject& subject, const Call& call,
                                          const std::vector<Configuration>& configurations);

/// One line about a tilec::Error.
std::string reason_for(const std::exception_ptr& failure);

/// Says why nothing could be used. Where all were skipped for one reason, that is `first_failure` itself, if given.
[[noreturn]] void throw_none_is_ok(const std::string& kernel, const std::vector<Trial>& trials,
                                   const std::exception_ptr& first_failure);

}  // namespace tilec::tuning
