#include "runtime/tuning/winners.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>

#include "driver/targets.h"
#include "runtime/cache/shared_file.h"
#include "tilec/error.h"

namespace tilec::tuning {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFileBytes = std::size_t{256} << 20;

std::vector<std::string> options_in_key(const ModuleOptions& options) {
  std::vector<std::string> words;
  if (options.checked) words.emplace_back("checked");
  if (options.fast_math) words.emplace_back("fast-math");
  if (!options.specialize) words.emplace_back("no-specialize");
  return words;
}

/// One that is absent or empty holds nothing yet.
std::vector<Winner> read_tuning_file(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error) && !error) return {};
  const std::string text =
      runtime::with_public_errors([&] { return driver::read_file(path.string(), kMostFileBytes); });
  try {
    return text.empty() ? std::vector<Winner>() : read_winners(text);
  } catch (const FormatError& wrong) {
    throw Error(fmt::format("cannot read the tuning file '{}': {}", path.string(), wrong.what()));
  }
}

std::vector<Winner> read_cached(std::string_view text) {
  try {
    return read_winners(text);
  } catch (const FormatError&) {
    return {};
  }
}

std::vector<Winner> with_latest(std::vector<Winner> winners, const Winner& latest) {
  const auto same = std::ranges::find(winners, latest.key, &Winner::key);
  (same == winners.end() ? winners.emplace_back() : *same) = latest;
  return winners;
}

driver::Family family_of(std::string_view target) {
  const driver::Target* listed = driver::find_target(target);
  return listed == nullptr ? driver::Family::Cpu : listed->family;
}

double doublings(std::int64_t value) {
  const auto real = static_cast<double>(value);
  return value == 0 ? 0 : std::copysign(1 + std::log2(std::abs(real)), real);
}

/// In doublings, over the names that both have.
double distance(const Picks& a, const Picks& b) {
  double squares = 0;
  for (const auto& [name, value] : a) {
    if (const auto other = b.find(name); other != b.end())
      squares += std::pow(doublings(value) - doublings(other->second), 2);
  }
  return squares;
}

/// The earlier a member, the more a difference in it changes what is best.
auto distance(const Key& a, const Key& b) {
  return std::tuple(family_of(a.target) != family_of(b.target), a.picks != b.picks, distance(a.picks, b.picks),
                    a.target != b.target, a.device != b.device, a.options != b.options,
                    distance(a.arguments, b.arguments));
}

}  // namespace

std::int64_t round_for_key(const Argument& argument) {
  const bool is_negative = argument.kind == Argument::Kind::Signed && static_cast<std::int64_t>(argument.bits) < 0;
  const std::uint64_t magnitude = std::min(is_negative ? -argument.bits : argument.bits, std::uint64_t{1} << 62);
  const auto rounded = static_cast<std::int64_t>(magnitude == 0 ? 0 : std::bit_ceil(magnitude));
  return is_negative ? -rounded : rounded;
}

Winners::Winners(const Subject& subject)
    : subject_(subject),
      key_{subject.name(),
           subject.outline({}).digest,
           subject.device().info().target,
           subject.device().info().description,
           options_in_key(subject.module().options()),
           subject.picks()} {
  if (!subject.options().tuning_file.empty()) shipped_ = read_tuning_file(subject.options().tuning_file);
}

Key Winners::key_for(Picks arguments) const {
  Key key = key_;
  key.arguments = std::move(arguments);
  return key;
}

std::vector<Winner> Winners::stored() const {
  std::vector<Winner> winners = shipped_;
  if (subject_.options().tuning_file.empty()) {
    winners = read_cached(subject_.module().store().read(cache::Shelf::Tuning, write_key(key_)).value_or(""));
  }
  std::erase_if(winners, [&](const Winner& winner) {
    return winner.key.kernel != key_.kernel || winner.key.source != key_.source ||
           winner.source != subject_.outline(winner.configuration.macros).digest;
  });
  return winners;
}

std::optional<Winner> Winners::nearest(const std::vector<Winner>& winners, const Key& key) {
  std::optional<Winner> found;
  for (const Winner& winner : winners) {
    if (!found || distance(winner.key, key) <= distance(found->key, key)) found = winner;
  }
  return found;
}

std::optional<Winner> Winners::find(const Key& key) const {
  std::optional<Winner> found = nearest(stored(), key);
  if (found && subject_.options().tuning_file.empty() && found->key.arguments != key.arguments) return std::nullopt;
  return found;
}

void Winners::throw_none_is_stored(const Picks& arguments) const {
  const std::string file = subject_.options().tuning_file.string();
  if (file.empty()) {
    throw Error(
        fmt::format("no winner is stored for '{}' on {} with this source and these options{}; run 'tilec tune' "
                    "with the same arguments first",
                    key_.kernel, subject_.device().name(),
                    arguments.empty() ? "" : ", near " + to_string(Configuration{arguments})));
  }
  std::error_code ignored;
  throw Error(fmt::format("the tuning file '{0}' {1}; 'tilec tune --tuning {0}' adds one", file,
                          fs::exists(file, ignored) ? fmt::format("has no winner for '{}' of this source", key_.kernel)
                                                    : "does not exist, so it has no winner"));
}

void Winners::add(const Key& key, const Trial& best) {
  const Winner winner{key, best.configuration, subject_.outline(best.configuration.macros).digest, best.median_us};
  subject_.module().store().update(cache::Shelf::Tuning, write_key(key_), [&](std::string_view text) {
    return write_winners(with_latest(read_cached(text), winner));
  });

  const fs::path& file = subject_.options().tuning_file;
  if (file.empty()) return;
  std::error_code error;
  // Where it is a symbolic link, the link stays.
  const fs::path place = fs::weakly_canonical(fs::absolute(file, error), error);
  if (!error && fs::exists(place, error) && !fs::is_regular_file(place, error)) {
    error = std::make_error_code(std::errc::invalid_argument);
  }
  if (!error) {
    const cache::FolderLock lock(place.parent_path());
    shipped_ = with_latest(read_tuning_file(file), winner);
    error = cache::replace_file(place, write_winners(shipped_));
  }
  if (error) throw Error(fmt::format("cannot write '{}': {}", file.string(), error.message()));
}

}  // namespace tilec::tuning
