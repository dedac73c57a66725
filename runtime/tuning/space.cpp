#include "runtime/tuning/space.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "tilec/error.h"

namespace tilec::tuning {
namespace {

/// Each is parsed before the first trial.
constexpr std::size_t kMostMacroCombinations = 4096;
constexpr std::uint64_t kUncountable = std::numeric_limits<std::uint64_t>::max();

template <typename T>
std::vector<T> without_repeats(std::vector<T> values) {
  std::set<T> seen;
  std::erase_if(values, [&](const T& value) { return !seen.insert(value).second; });
  return values;
}

bool shapes_the_launch(std::string_view name) { return name == "NUM_WARPS" || name == "NUM_STAGES"; }

bool is_metaparameter(const std::string& name, const driver::Outline& outline) {
  return shapes_the_launch(name) || name == "WARP_SIZE" ||
         std::ranges::count(outline.tunables, name, &frontend::Tunable::name) > 0;
}

std::vector<std::int64_t> candidates_from(const std::string& name, const std::vector<std::string>& texts) {
  std::vector<std::int64_t> candidates;
  for (const std::string& text : texts) {
    const std::optional<std::int64_t> value = integer_in(text);
    if (!value) throw Error(fmt::format("cannot sweep {}: a metaparameter takes integers, not '{}'", name, text));
    candidates.push_back(*value);
  }
  return candidates;
}

/// Text has no order but that of its list.
std::vector<double> macro_axis(const std::vector<std::string>& texts) {
  std::vector<std::int64_t> values(texts.size());
  if (std::ranges::all_of(texts, [](const std::string& text) { return integer_in(text).has_value(); })) {
    std::ranges::transform(texts, values.begin(), [](const std::string& text) { return *integer_in(text); });
  } else {
    std::iota(values.begin(), values.end(), 0);
  }
  return axis_for(values);
}

}  // namespace

Space::Space(const Subject& subject) {
  const driver::Outline outline = subject.outline({});
  Lists swept;
  std::size_t combinations = 1;
  for (const auto& [name, texts] : subject.options().sweeps) {
    const auto refuse = [&, &name = name](std::string_view reason) {
      throw Error(fmt::format("cannot sweep {}: {}", name, reason));
    };
    if (texts.empty()) refuse("it is given no values");
    if (subject.picks().contains(name)) refuse("it is given a fixed value too");
    if (subject.module().source().language() == driver::Language::IrText) refuse("in IR text everything is picked");
    if (is_metaparameter(name, outline)) {
      swept[name] = candidates_from(name, texts);
      continue;
    }
    combinations *= macros_.emplace_back(name, without_repeats(texts)).second.size();
    if (combinations > kMostMacroCombinations) {
      refuse(fmt::format("macros may have {} combinations; make some of them tunable", kMostMacroCombinations));
    }
  }
  for (std::size_t number = 0; number < combinations; ++number) {
    Macros macros;
    std::size_t stride = combinations;
    for (const auto& [name, texts] : macros_) {
      stride /= texts.size();
      macros[name] = texts[number / stride % texts.size()];
    }
    add_combination(subject, macros, swept);
  }
}

void Space::add_combination(const Subject& subject, const Macros& macros, const Lists& swept) {
  const driver::Outline outline = subject.outline(macros);
  const auto kernel = std::ranges::find(outline.kernels, subject.name(), &frontend::KernelSummary::name);
  std::vector<frontend::Tunable> used;
  if (kernel != outline.kernels.end()) used = kernel->tunables;
  for (const auto& [name, candidates] : swept) {
    if (shapes_the_launch(name) || name == "WARP_SIZE") used.push_back({name, candidates});
  }

  Lists& lists = lists_.emplace_back();
  std::uint64_t count = 1;
  for (const auto& [name, declared] : used) {
    const std::vector<std::int64_t> candidates = without_repeats(swept.contains(name) ? swept.at(name) : declared);
    if (candidates.empty() || subject.picks().contains(name) || !lists.emplace(name, candidates).second) continue;
    if (std::ranges::count(metaparameters_, name) == 0) metaparameters_.push_back(name);
    if (__builtin_mul_overflow(count, candidates.size(), &count)) count = kUncountable;
  }
  if (__builtin_add_overflow(size_, count, &size_)) size_ = kUncountable;
  fingerprint_ += fmt::format("{} {} {}\n", outline.digest, macros, lists);
}

Lattice Space::lattice() const {
  Lattice lattice{.contains = [this](const Point& point) { return contains(point); }};
  for (const auto& [name, texts] : macros_) lattice.axes.push_back(macro_axis(texts));
  for (const std::string& name : metaparameters_) {
    const auto length = [&](const Lists& lists) { return lists.contains(name) ? lists.at(name).size() : 0; };
    lattice.axes.push_back(axis_for(std::ranges::max_element(lists_, {}, length)->at(name)));
  }
  return lattice;
}

const Space::Lists& Space::lists_at(const Point& point) const {
  std::size_t number = 0;
  for (std::size_t axis = 0; axis < macros_.size(); ++axis)
    number = (number * macros_[axis].second.size()) + point[axis];
  return lists_[number];
}

bool Space::contains(const Point& point) const {
  const Lists& lists = lists_at(point);
  for (std::size_t i = 0; i < metaparameters_.size(); ++i) {
    const auto list = lists.find(metaparameters_[i]);
    if (point[macros_.size() + i] >= (list == lists.end() ? 1 : list->second.size())) return false;
  }
  return true;
}

Configuration Space::at(const Point& point) const {
  Configuration configuration;
  auto index = point.begin();
  for (const auto& [name, texts] : macros_) configuration.macros[name] = texts[*index++];
  const Lists& lists = lists_at(point);
  for (const std::string& name : metaparameters_) {
    if (const auto list = lists.find(name); list != lists.end()) configuration.picks[name] = list->second[*index];
    ++index;
  }
  return configuration;
}

std::optional<Point> Space::locate(const Configuration& configuration) const {
  Point point;
  // A value that is not listed gets an index that stands for another, which the last line notices.
  const auto add_index = [&](const auto& list, const auto& given, const std::string& name) {
    const auto found = given.contains(name) ? std::ranges::find(list, given.at(name)) : list.end();
    point.push_back(found == list.end() ? 0 : found - list.begin());
  };
  for (const auto& [name, texts] : macros_) add_index(texts, configuration.macros, name);
  const Lists& lists = lists_at(point);
  for (const std::string& name : metaparameters_) {
    add_index(lists.contains(name) ? lists.at(name) : std::vector<std::int64_t>(), configuration.picks, name);
  }
  return at(point) == configuration ? std::optional(point) : std::nullopt;
}

}  // namespace tilec::tuning
