#include "runtime/devices/fault.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/error.h"

namespace tilec::devices {

std::string_view name_of(FaultKind kind) {
  switch (kind) {
    case FaultKind::OutOfBounds:
      return "out of bounds";
    case FaultKind::Misaligned:
      return "misaligned";
    case FaultKind::Race:
      return "race";
    case FaultKind::Assertion:
      return "assertion";
    case FaultKind::MultipleOf:
      return "multiple_of";
    case FaultKind::Align:
      return "align";
    case FaultKind::Deadlock:
      return "deadlock";
  }
  support::internal_error("unknown kind of fault");
}

std::string to_string(const Fault& fault) {
  std::string text = fault.line > 0 ? fmt::format("{}:{}: ", fault.file, fault.line) : "";
  text += fmt::format("fault: {}", name_of(fault.kind));
  if (!fault.detail.empty()) text += ": " + fault.detail;
  text += fmt::format("\n  in program ({})", fmt::join(fault.program, ", "));
  if (!fault.element.empty()) text += fmt::format(", element [{}]", fmt::join(fault.element, ", "));
  if (fault.thread) text += fmt::format(", thread {}", *fault.thread);
  return text;
}

}  // namespace tilec::devices
