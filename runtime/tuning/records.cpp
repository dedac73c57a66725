#include "runtime/tuning/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

namespace tilec::tuning {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr const char* kWinnersFormat = "tilec winners";
constexpr const char* kJournalFormat = "tilec trials";
/// The library copies a value by recursion.
constexpr int kMostNesting = 16;
constexpr std::array kStatuses = {TrialStatus::Ok, TrialStatus::Skipped, TrialStatus::Wrong, TrialStatus::Failed};

std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json describe(const Key& key) {
  return {{"kernel", key.kernel},   {"source", key.source}, {"target", key.target},      {"device", key.device},
          {"options", key.options}, {"picks", key.picks},   {"arguments", key.arguments}};
}

/// An item to a line, which suits both reading and version control.
std::string document(std::string_view format, const Json& members, std::string_view list,
                     const std::vector<Json>& items) {
  std::string text = fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n", format, kVersion);
  for (const auto& member : members.items())
    text += fmt::format("  \"{}\": {},\n", member.key(), one_line(member.value()));
  text += fmt::format("  \"{}\": [", list);
  for (const Json& item : items) text += fmt::format("{}\n    {}", &item == items.data() ? "" : ",", one_line(item));
  return text + "\n  ]\n}\n";
}

Picks integers_from(const Json& json) {
  Picks values;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    const bool is_too_large =
        value.is_number_unsigned() && value.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max();
    if (!value.is_number_integer() || is_too_large) throw FormatError(fmt::format("'{}' is not a long", name));
    values[name] = value.get<std::int64_t>();
  }
  return values;
}

Configuration configuration_from(const Json& json) {
  return {integers_from(json.at("picks")), json.at("macros").get<std::map<std::string, std::string>>()};
}

Winner winner_from(const Json& json) {
  const Json& key = json.at("key");
  return {
      {key.at("kernel").get<std::string>(), key.at("source").get<std::string>(), key.at("target").get<std::string>(),
       key.at("device").get<std::string>(), key.at("options").get<std::vector<std::string>>(),
       integers_from(key.at("picks")), integers_from(key.at("arguments"))},
      configuration_from(json),
      json.at("source").get<std::string>(),
      json.at("us").get<double>()};
}

Trial trial_from(const Json& json) {
  const auto* status = std::ranges::find(kStatuses, json.at("status").get<std::string>(),
                                         [](TrialStatus each) { return name_of(each); });
  if (status == kStatuses.end()) throw FormatError("a trial has an unknown status");
  Trial trial{configuration_from(json), *status, json.value("us", 0.0), json.value("reason", "")};
  if (trial.status == TrialStatus::Ok && trial.median_us <= 0) throw FormatError("a trial that is ok has no time");
  return trial;
}

template <typename Read>
auto read_document(std::string_view text, const char* format, const Read& read) {
  try {
    const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
      if (depth > kMostNesting) throw FormatError("it is nested too deeply");
      return true;
    });
    if (!json.contains("format") || json.at("format") != format) {
      throw FormatError(fmt::format("its \"format\" is not \"{}\"", format));
    }
    if (json.at("version") != kVersion) {
      throw FormatError(
          fmt::format("it has version {}, and this tilec reads version {}", one_line(json.at("version")), kVersion));
    }
    return read(json);
  } catch (const Json::exception& error) {
    // The library's message opens with a code in brackets.
    const std::string_view message = error.what();
    throw FormatError(std::string(message.substr(message.find(' ') + 1)));
  }
}

}  // namespace

const Trial* reference_of(const Journal& journal) {
  const auto found = std::ranges::find(journal.trials, TrialStatus::Ok, &Trial::status);
  return found == journal.trials.end() ? nullptr : &*found;
}

Journal merge(Journal ours, const Journal& theirs) {
  const Trial* their_reference = reference_of(theirs);
  if (their_reference == nullptr) return ours;
  const Trial* our_reference = reference_of(ours);
  if (our_reference == nullptr) {
    const auto same = std::ranges::find(ours.trials, their_reference->configuration, &Trial::configuration);
    if (same != ours.trials.end() && same->status == TrialStatus::Failed) return ours;
    return theirs;
  }
  if (our_reference->configuration != their_reference->configuration) return ours;

  std::map<Configuration, std::size_t> places;
  for (std::size_t i = 0; i < ours.trials.size(); ++i) places[ours.trials[i].configuration] = i;
  for (const Trial& trial : theirs.trials) {
    const auto [place, is_new] = places.emplace(trial.configuration, ours.trials.size());
    Trial& kept = is_new ? ours.trials.emplace_back(trial) : ours.trials[place->second];
    // A mistake that either saw counts. Of two times, the longer is the more disturbed.
    const bool replaces =
        trial.status == TrialStatus::Ok ? trial.median_us < kept.median_us : trial.status != TrialStatus::Skipped;
    if (kept.status == TrialStatus::Ok && replaces) kept = trial;
  }
  return ours;
}

std::string write_key(const Key& key) { return one_line(describe(key)); }

std::string write_winners(const std::vector<Winner>& winners) {
  std::vector<Json> items;
  for (const Winner& winner : winners) {
    items.push_back({{"key", describe(winner.key)},
                     {"picks", winner.configuration.picks},
                     {"macros", winner.configuration.macros},
                     {"source", winner.source},
                     {"us", winner.median_us}});
  }
  return document(kWinnersFormat, Json::object(), "winners", items);
}

std::string write_journal(const Key& key, const Journal& journal) {
  std::vector<Json> items;
  for (const Trial& trial : journal.trials) {
    Json& item = items.emplace_back(Json{{"picks", trial.configuration.picks},
                                         {"macros", trial.configuration.macros},
                                         {"status", name_of(trial.status)}});
    if (trial.status == TrialStatus::Ok) {
      item["us"] = trial.median_us;
    } else {
      item["reason"] = trial.reason;
    }
  }
  return document(kJournalFormat, {{"key", describe(key)}, {"concluded", journal.is_concluded}}, "trials", items);
}

std::vector<Winner> read_winners(std::string_view text) {
  return read_document(text, kWinnersFormat, [](const Json& json) {
    std::vector<Winner> winners;
    for (const Json& item : json.at("winners").get_ref<const Json::array_t&>()) winners.push_back(winner_from(item));
    return winners;
  });
}

Journal read_journal(std::string_view text) {
  return read_document(text, kJournalFormat, [](const Json& json) {
    Journal journal{.is_concluded = json.at("concluded").get<bool>()};
    for (const Json& item : json.at("trials").get_ref<const Json::array_t&>())
      journal.trials.push_back(trial_from(item));
    return journal;
  });
}

}  // namespace tilec::tuning
