#include "support/diagnostics.h"

#include <algorithm>
#include <limits>

#include "support/limits.h"
#include "support/render.h"

namespace tilec::support {

Diagnostics::Report& Diagnostics::Report::underline(SourceRange range) {
  if (diagnostic_ != nullptr) diagnostic_->underlines.push_back(range);
  return *this;
}

Diagnostics::Report& Diagnostics::Report::add_note(Message note) {
  if (diagnostic_ != nullptr) diagnostic_->notes.push_back(std::move(note));
  return *this;
}

Diagnostics::Report Diagnostics::add(Diagnostic diagnostic) {
  if (diagnostic.severity == Severity::Warning && warnings_ == kMaxErrors) return Report(nullptr);
  // A macro may repeat a mistake; the user sees only where it is spelled and where the macro is used.
  const SourceLocation at = diagnostic.range.begin;
  const SourceLocation shown{at.offset, sources_->outside_macros(at).offset};
  if (!seen_.emplace(shown, diagnostic.text).second) return Report(nullptr);
  if (diagnostic.severity == Severity::Error && errors_ == kMaxErrors) {
    overflowed_ = true;
    throw Halt();
  }
  errors_ += diagnostic.severity == Severity::Error ? 1 : 0;
  warnings_ += diagnostic.severity == Severity::Warning ? 1 : 0;
  return Report(&all_.emplace_back(std::move(diagnostic)));
}

std::string Diagnostics::render(RenderOptions options) const {
  std::vector<const Diagnostic*> sorted;
  sorted.reserve(all_.size());
  for (const Diagnostic& diagnostic : all_) sorted.push_back(&diagnostic);
  std::ranges::sort(sorted, {}, [&](const Diagnostic* diagnostic) {
    const SourceLocation at = sources_->outside_macros(diagnostic->range.begin);
    return std::pair(at.valid() ? at.offset : std::numeric_limits<uint32_t>::max(), diagnostic);
  });
  std::string text;
  for (const Diagnostic* diagnostic : sorted) text += support::render(*diagnostic, *sources_, options);
  if (overflowed_) {
    const Diagnostic last{{.severity = Severity::Note, .text = fmt::format("stopped after {} errors", kMaxErrors)}};
    text += support::render(last, *sources_, options);
  }
  return text;
}

}  // namespace tilec::support
