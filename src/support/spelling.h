#pragma once
#include <optional>
#include <span>
#include <string_view>

namespace tilec::support {

/// The candidate that `name` is most likely a misspelling of, if any is near: about one slip in three letters, where
/// a slip adds, drops, changes or swaps letters, and case counts for little. Of equally near ones, the first.
std::optional<std::string_view> suggest_spelling(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace tilec::support
