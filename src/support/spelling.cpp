#include "support/spelling.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

namespace tilec::support {
namespace {

constexpr size_t kMaxLength = 64;
constexpr int kSlip = 8;
constexpr int kWrongCase = 1;

int change_cost(unsigned char from, unsigned char to) {
  if (from == to) return 0;
  return std::tolower(from) == std::tolower(to) ? kWrongCase : kSlip;
}

/// The Damerau-Levenshtein distance, in its optimal string alignment form.
int distance(std::string_view from, std::string_view to) {
  std::array<std::array<int, kMaxLength + 1>, 3> rows{};
  for (size_t j = 0; j <= to.size(); ++j) rows[0][j] = static_cast<int>(j) * kSlip;
  for (size_t i = 1; i <= from.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& above = rows[(i - 1) % 3];
    row[0] = static_cast<int>(i) * kSlip;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + kSlip, row[j - 1] + kSlip, above[j - 1] + change_cost(from[i - 1], to[j - 1])});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], rows[(i - 2) % 3][j - 2] + kSlip);
      }
    }
  }
  return rows[from.size() % 3][to.size()];
}

}  // namespace

std::optional<std::string_view> suggest_spelling(std::string_view name, std::span<const std::string_view> candidates) {
  if (name.size() > kMaxLength) return std::nullopt;
  const int length = static_cast<int>(name.size());
  int too_far = (length / 3 + 1) * kSlip;
  std::optional<std::string_view> nearest;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kMaxLength || candidate == name) continue;
    if (std::abs(static_cast<int>(candidate.size()) - length) * kSlip >= too_far) continue;
    if (const int cost = distance(name, candidate); cost < too_far) {
      too_far = cost;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace tilec::support
