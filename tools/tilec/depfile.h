#pragma once
#include <string>
#include <vector>

namespace tilec::tool {

/// What `--depfile` holds: a rule for Make or Ninja, by which the outputs depend on the source and on its includes.
std::string make_rule(const std::vector<std::string>& outputs, const std::string& source,
                      const std::vector<std::string>& included);

}  // namespace tilec::tool
