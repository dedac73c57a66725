#include "driver/verification.h"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>

#include "support/error.h"

namespace tilec::driver {

void verify_if_asked(const ir::Function& function, ir::Dialect dialect, std::string_view pass) {
  const char* setting = std::getenv("TILEC_VERIFY");
  if (setting == nullptr || std::string_view(setting) != "1") return;
  if (const std::optional<ir::Violation> violation = ir::find_violation(function, dialect)) {
    support::internal_error(fmt::format("after {}, in '{}': {}", pass, function.name, violation->message));
  }
}

}  // namespace tilec::driver
