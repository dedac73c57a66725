#include "tools/tilec/tune.h"

#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tilec/tilec.h"
#include "tools/tilec/attempts.h"
#include "tools/tilec/exit_status.h"
#include "tools/tilec/files.h"
#include "tools/tilec/json.h"
#include "tools/tilec/launch.h"
#include "tools/tilec/progress_bar.h"
#include "tools/tilec/ranking.h"
#include "tools/tilec/report_page.h"

namespace tilec::tool {
namespace {

TuneOptions tune_options(const CommandLine& line) {
  TuneOptions options{.budget_seconds = line.budget_seconds,
                      .tolerance = line.tolerance,
                      .jobs = line.jobs,
                      .tuning_file = line.tuning_file.value_or("")};
  for (const auto& [name, list] : line.sweeps) {
    std::vector<std::string>& values = options.sweeps[name];
    if (!values.empty()) throw Error(fmt::format("--sweep {} is given twice", name));
    for (const std::string_view value : split_at_outer_commas(list)) {
      const std::size_t first = value.find_first_not_of(' ');
      if (first == std::string_view::npos) throw Error(fmt::format("--sweep {}={}: a value is missing", name, list));
      values.emplace_back(value.substr(first, value.find_last_not_of(' ') + 1 - first));
    }
  }
  return options;
}

}  // namespace

int tune(const CommandLine& line) {
  for (const std::optional<std::string>& path : {line.report, line.tuning_file}) {
    if (path) OutputFiles::check(*path);
  }
  ProgressBar bar;
  Attempts attempts;
  TuneOptions options = tune_options(line);
  options.on_progress = [&](const TuneProgress& progress) {
    bar.show(progress);
    attempts.note(progress);
  };
  Launch launch(line, std::move(options));
  launch.check_results();
  if (launch.device().name() == "cpu") {
    if (const std::optional<int> status = attempts.continue_in_child()) return *status;
  }
  const TuneResult result = launch.tune(attempts.so_far());
  bar.clear();

  OutputFiles files;
  if (!line.results.empty()) launch.run_once(files);
  const std::string title = fmt::format("{} on {}", launch.kernel().signature().name, launch.device().name());
  if (line.report)
    files.add(*line.report, report_page(result, fmt::format("{} ({})", title, launch.device().description())));
  write_standard_output(line.json ? tune_json(result, launch.kernel(), launch.device()) : ranking_text(result, title));
  files.commit();
  return kDone;
}

}  // namespace tilec::tool
