#pragma once
#include <string>
#include <string_view>

#include "tilec/tuned_kernel.h"

namespace tilec::tool {

/// `tune --report`: one HTML file, with no scripts, that charts time against each metaparameter and lists every trial.
std::string report_page(const TuneResult& result, std::string_view title);

}  // namespace tilec::tool
