#include "tools/tilec/report_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "tools/tilec/numbers.h"
#include "tools/tilec/ranking.h"

namespace tilec::tool {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 78em; margin: 2em auto; padding: 0 1em; }
figure { display: inline-block; margin: 0 1em 1em 0; }
figcaption { text-align: center; font-weight: bold; }
text { fill: currentColor; font-size: 11px; }
line { stroke: #8884; }
polyline { fill: none; stroke: #e8710a; stroke-width: 2; }
circle { fill: #1a73e8; fill-opacity: 0.55; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15em 0.8em; text-align: right; border-bottom: 1px solid #8884; }
td:last-child { text-align: left; }
</style>
)";

// A chart's size, and the edges of what is plotted in it.
constexpr int kWidth = 380;
constexpr int kHeight = 250;
constexpr int kLeft = 70;
constexpr int kRight = 370;
constexpr int kTop = 12;
constexpr int kBottom = 224;
constexpr int kTimeSteps = 4;
constexpr std::size_t kMostLabels = 8;

/// Names, macros' values, file names and assertions' texts all come from the user.
std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      html += c;
    } else {
      html += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return html;
}

/// Numbers by size, and then text.
using Value = std::pair<std::optional<std::int64_t>, std::string>;
/// The trials that are Ok, by their value of one metaparameter.
using Columns = std::map<Value, std::vector<const Trial*>>;

std::string chart(const std::string& name, const Columns& columns, double least_us, double most_us) {
  const double range = std::max(most_us / least_us, 1.01);
  const auto height_of = [&](double us) {
    return kBottom - ((kBottom - kTop) * std::log(us / least_us) / std::log(range));
  };
  std::string svg;
  for (int step = 0; step <= kTimeSteps; ++step) {
    const double us = least_us * std::pow(range, static_cast<double>(step) / kTimeSteps);
    svg += fmt::format(
        R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text x="{0}" y="{2:.1f}" dx="-6" dy="4" text-anchor="end">{3}</text>)",
        kLeft, kRight, height_of(us), format_time(us));
  }
  std::string fastest;
  std::size_t index = 0;
  for (const auto& [value, trials] : columns) {
    const double x =
        kLeft + ((kRight - kLeft) * (static_cast<double>(index) + 0.5) / static_cast<double>(columns.size()));
    if (index++ % ((columns.size() + kMostLabels - 1) / kMostLabels) == 0) {
      svg += fmt::format("\n<text x=\"{:.1f}\" y=\"{}\" dy=\"-6\" text-anchor=\"middle\">{}</text>", x, kHeight,
                         escaped(value.second));
    }
    for (const Trial* trial : trials) {
      svg += fmt::format("\n<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3.5\"><title>{}: {}</title></circle>", x,
                         height_of(trial->median_us), escaped(to_string(trial->configuration)),
                         format_time(trial->median_us));
    }
    fastest += fmt::format("{:.1f},{:.1f} ", x, height_of(std::ranges::min(trials, {}, &Trial::median_us)->median_us));
  }
  return fmt::format(
      "<figure><svg width=\"{}\" height=\"{}\" role=\"img\"><polyline "
      "points=\"{}\"/>\n{}\n</svg><figcaption>{}</figcaption></figure>\n",
      kWidth, kHeight, fastest, svg, escaped(name));
}

std::string charts(const TuneResult& result) {
  std::map<std::string, Columns> by_name;
  double most_us = 0;
  for (const Trial& trial : result.trials) {
    if (trial.status != TrialStatus::Ok) continue;
    most_us = std::max(most_us, trial.median_us);
    for (const auto& [name, text] : settings_of(trial.configuration))
      by_name[name][{parse_long(text), text}].push_back(&trial);
  }
  std::string html;
  for (const auto& [name, columns] : by_name) html += chart(name, columns, result.best.median_us, most_us);
  if (html.empty()) return html;
  return html + "<p>Each dot is a trial, on a logarithmic scale. The line joins the fastest with each value.</p>\n";
}

std::string table(const TuneResult& result) {
  std::string html = "<table>\n";
  std::string_view tag = "th";
  for (const std::vector<std::string>& row : ranking(result)) {
    html += "<tr>";
    for (const std::string& cell : row) html += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
    html += "</tr>\n";
    tag = "td";
  }
  return html + "</table>\n";
}

}  // namespace

std::string report_page(const TuneResult& result, std::string_view title) {
  return fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n<p>Best: <b>{2}</b>, {3}. {4}.</p>\n{5}{6}</html>\n", kHead,
                     escaped(title), escaped(to_string(result.best.configuration)), format_time(result.best.median_us),
                     summary(result), charts(result), table(result));
}

}  // namespace tilec::tool
