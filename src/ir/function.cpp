#include "ir/function.h"

#include "support/error.h"

namespace tilec::ir {

void fail_at(const Function& function, Location location, const std::string& message) {
  if (location.line == 0) location = function.location;
  const auto file = static_cast<std::size_t>(location.file);
  throw support::SourceError(file < function.files.size() ? function.files[file] : function.name, location.line,
                             location.column, message);
}

}  // namespace tilec::ir
