#pragma once
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tilec/tuned_kernel.h"

namespace tilec::tool {

/// The macros and metaparameters together, with their values as text.
std::map<std::string, std::string> settings_of(const Configuration& configuration);

/// Headings, then a row for each trial: the fastest first, and those that are not Ok last. The last column is the
/// reason.
std::vector<std::vector<std::string>> ranking(const TuneResult& result);

/// How much of the space was tried, and when.
std::string summary(const TuneResult& result);

/// What `tune` prints for people.
std::string ranking_text(const TuneResult& result, std::string_view title);

}  // namespace tilec::tool
