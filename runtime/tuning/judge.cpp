#include "runtime/tuning/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "runtime/tuning/timing.h"
#include "tilec/error.h"

namespace tilec::tuning {
namespace {

/// For each thread. A few spilled registers can be the price of the best tile; 128 of them are not.
constexpr std::int64_t kHeavySpillBytes = 512;

bool may_be_address(ScalarType type) {
  return type == ScalarType::Pointer || (is_integer(type) && size_of(type) == sizeof(devices::Address));
}

/// What `void` holds is unknown.
bool may_hold_addresses(const Pointee& pointee) {
  if (pointee.scalar) return may_be_address(*pointee.scalar);
  return pointee.members.empty() || std::ranges::any_of(pointee.members, may_be_address, &Member::type);
}

/// Other than as pointer arguments.
bool may_be_given_addresses(const Signature& signature) {
  return std::ranges::any_of(signature.tables, may_hold_addresses, &Table::element) ||
         std::ranges::any_of(signature.parameters, [](const Parameter& parameter) {
           return parameter.pointee ? may_hold_addresses(*parameter.pointee) : may_be_address(parameter.type);
         });
}

bool reaches(const Reach& reach, const Snapshot::Region& region) {
  return reach.is_indirect ||
         std::ranges::any_of(region.arguments, [&](std::size_t argument) { return reach.parameters[argument]; });
}

}  // namespace

Judge::Judge(const Subject& subject, const Call& call)
    : subject_(subject), call_(call), comparison_(call.signature, subject.options().tolerance) {}

void Judge::protect_memory(const Candidate& candidate) {
  const Reach& writes = candidate.effects.writes;
  for (std::size_t i = 0; i < call_.arguments.size(); ++i) {
    const Argument& argument = call_.arguments[i];
    if (!writes.parameters[i] || argument.kind != Argument::Kind::Pointer || argument.bytes || argument.bits == 0)
      continue;
    throw LaunchError(
        fmt::format("cannot tune '{}': it may write through '{}', which was given a bare pointer; a sweep must restore "
                    "that memory, so pass a Buffer or tilec::Span{{pointer, count}}",
                    subject_.name(), call_.signature.parameters[i].name));
  }
  if (writes.is_indirect && may_be_given_addresses(call_.signature) && subject_.options().other_memory.empty()) {
    throw LaunchError(
        fmt::format("cannot tune '{}': it writes through pointers that it reads from memory or makes from integers; "
                    "a sweep must restore what they point to, so list that in TuneOptions::other_memory",
                    subject_.name()));
  }
  if (!snapshot_) {
    snapshot_.emplace(subject_.device().device(), call_.options.stream, call_.arguments,
                      subject_.options().other_memory);
  }
}

std::optional<std::string> Judge::objection(const Candidate& candidate) const {
  // Where every configuration spills, one of them must still win.
  if (!reference_ || candidate.spilled_bytes <= std::max(kHeavySpillBytes, 2 * reference_->least_spilled_bytes)) {
    return std::nullopt;
  }
  return fmt::format("it spills {} bytes for each thread", candidate.spilled_bytes);
}

void Judge::launch(const Instance& instance, const LaunchOptions& options) const {
  runtime::with_public_errors([&] { instance.kernel->launch(options, call_.arguments, runtime::Printing::Dropped); });
}

std::optional<std::string> Judge::check(const Candidate& candidate) {
  const LaunchOptions options = subject_.launch_options(candidate.instance, call_.options, call_.arguments);
  if (candidate.checked) {
    // What counts is the output of the binary that may win, so this run is only for its assertions.
    launch(*candidate.checked, options);
    restore();
  }
  launch(candidate.instance, options);
  if (candidate.effects.rounds_coarsely) comparison_.expect_coarse_rounding();
  Changes output = snapshot_->changes();
  changed_.clear();
  for (const auto& [region, contents] : output) changed_.push_back(region);
  if (!reference_) {
    reference_ = {candidate.configuration, std::move(output), candidate.effects.writes, candidate.spilled_bytes};
    return std::nullopt;
  }
  for (std::size_t region = 0; region < snapshot_->regions().size(); ++region) {
    if (const auto difference = difference_in(region, output, candidate.effects.writes)) {
      return fmt::format("{} as with {}", *difference, to_string(reference_->configuration));
    }
  }
  reference_->least_spilled_bytes = std::min(reference_->least_spilled_bytes, candidate.spilled_bytes);
  return std::nullopt;
}

std::optional<std::string> Judge::difference_in(std::size_t number, const Changes& output, const Reach& writes) const {
  if (!output.contains(number) && !reference_->output.contains(number)) return std::nullopt;
  const Snapshot::Region& region = snapshot_->regions()[number];
  const std::span found(output.contains(number) ? output.at(number) : region.original);
  const std::span expected(reference_->output.contains(number) ? reference_->output.at(number) : region.original);
  if (region.arguments.empty()) return comparison_.difference("other_memory", {}, found, expected);

  // Arguments may view one region as different types, and those that are written tell which is meant.
  const bool is_written = reaches(writes, region) || reaches(reference_->writes, region);
  std::vector<std::size_t> views;
  std::ranges::copy_if(region.arguments, std::back_inserter(views), [&](std::size_t i) {
    return !is_written || writes.parameters[i] || reference_->writes.parameters[i];
  });
  // A pointer into the middle of a region also reaches what lies around it, so the views grow to cover it all.
  std::size_t covered = 0;
  for (const std::size_t i : views) {
    const Parameter& parameter = call_.signature.parameters[i];
    const std::size_t offset = call_.arguments[i].bits - region.address;
    const std::size_t in_front = (offset - std::min(covered, offset)) / parameter.pointee->bytes;
    const std::size_t start = offset - (in_front * parameter.pointee->bytes);
    std::size_t end = offset + *call_.arguments[i].bytes;
    if (i == views.back() && covered < found.size()) end = found.size();
    covered = std::max(covered, end);
    auto difference = comparison_.difference(
        in_front == 0 ? parameter.name : fmt::format("({} - {})", parameter.name, in_front), *parameter.pointee,
        found.subspan(start, end - start), expected.subspan(start, end - start));
    if (difference) return difference;
  }
  return std::nullopt;
}

double Judge::time(const Candidate& candidate, std::optional<double> best_us) const {
  // Run on its own output, a kernel might take another path, or append past the end of a buffer.
  std::vector<std::size_t> fed_back;
  std::ranges::copy_if(changed_, std::back_inserter(fed_back), [&](std::size_t region) {
    return reaches(candidate.effects.reads, snapshot_->regions()[region]);
  });
  std::function<void()> reset;
  if (!fed_back.empty()) {
    reset = [&] {
      for (const std::size_t region : fed_back) snapshot_->restore(region);
    };
  }
  const LaunchOptions options = subject_.launch_options(candidate.instance, call_.options, call_.arguments);
  return time_kernel(
      subject_.device().device(), options.stream, [&] { launch(candidate.instance, options); }, reset, best_us);
}

void Judge::restore() const {
  if (snapshot_) snapshot_->restore_all();
}

}  // namespace tilec::tuning
