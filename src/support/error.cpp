#include "support/error.h"

#include <utility>

namespace tilec::support {

SourceError::SourceError(std::string file, int line, int column, const std::string& message)
    : UserError(message), file(std::move(file)), line(line), column(column) {}

void internal_error(std::string_view what) { throw InternalError(std::string(what)); }

}  // namespace tilec::support
