#include "tools/tilec/ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <tuple>
#include <utility>

#include "tools/tilec/numbers.h"

namespace tilec::tool {
namespace {

using Row = std::vector<std::string>;

/// Of the trials that are Ok, and again of the others.
constexpr std::size_t kMostRowsShown = 20;

bool is_ok(const Trial& trial) { return trial.status == TrialStatus::Ok; }

std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) text += fmt::format("{:>{}}  ", row[i], widths[i]);
    text += row.back();
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> settings_of(const Configuration& configuration) {
  std::map<std::string, std::string> settings = configuration.macros;
  for (const auto& [name, value] : configuration.picks) settings[name] = std::to_string(value);
  return settings;
}

std::vector<Row> ranking(const TuneResult& result) {
  std::vector<Trial> trials = result.trials;
  // Wrong results and faults matter more than what was skipped.
  std::ranges::sort(trials, {}, [](const Trial& trial) {
    return std::tuple(!is_ok(trial), trial.status == TrialStatus::Skipped, trial.median_us, trial.configuration);
  });
  std::set<std::string> names;
  for (const Trial& trial : trials) {
    for (const auto& [name, value] : settings_of(trial.configuration)) names.insert(name);
  }

  std::vector<Row> rows = {{"rank"}};
  rows[0].insert(rows[0].end(), names.begin(), names.end());
  rows[0].insert(rows[0].end(), {"time", "ratio", ""});
  for (const Trial& trial : trials) {
    Row row = {is_ok(trial) ? std::to_string(rows.size()) : std::string(name_of(trial.status))};
    std::map<std::string, std::string> settings = settings_of(trial.configuration);
    for (const std::string& name : names) row.push_back(settings[name]);
    row.push_back(is_ok(trial) ? format_time(trial.median_us) : "");
    row.push_back(is_ok(trial) ? fmt::format("{:.2f}", trial.median_us / result.best.median_us) : "");
    row.push_back(trial.reason);
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string summary(const TuneResult& result) {
  return fmt::format("{} of {} configuration{} tried, {}", result.trials.size(), result.configurations,
                     result.configurations == 1 ? "" : "s",
                     result.from_cache ? "from the cache" : fmt::format("{} timed now", result.measured));
}

std::string ranking_text(const TuneResult& result, std::string_view title) {
  const std::vector<Row> all = ranking(result);
  const auto timed = static_cast<std::size_t>(std::ranges::count_if(result.trials, is_ok));
  std::vector<Row> shown;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if ((i <= timed ? i : i - timed) <= kMostRowsShown) shown.push_back(all[i]);
  }
  std::string text = fmt::format("{}: {}\n\n{}", title, summary(result), aligned(shown));
  if (shown.size() < all.size())
    text += fmt::format("and {} more, which --json and --report list\n", all.size() - shown.size());
  return text +
         fmt::format("\nbest: {}, {}\n", to_string(result.best.configuration), format_time(result.best.median_us));
}

}  // namespace tilec::tool
