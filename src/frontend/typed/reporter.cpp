#include "frontend/typed/reporter.h"

#include <utility>

namespace tilec::typed {

namespace {

constexpr std::size_t kMaxCallNotes = 12;
constexpr std::size_t kMaxQuoteLength = 40;

}  // namespace

Reporter::CallScope::CallScope(Reporter& reporter, std::string_view function, support::SourceRange call)
    : reporter_(reporter) {
  reporter.calls_.push_back({function, call});
}

std::string Reporter::quote(support::SourceRange range, std::string_view otherwise) const {
  const bool is_users = range.begin.valid() && !sources().is_library(range.begin);
  const std::string_view text = is_users ? sources().text(range) : "";
  if (text.empty() || text.size() > kMaxQuoteLength || text.find('\n') != std::string_view::npos) {
    return std::string(otherwise);
  }
  return fmt::format("'{}'", text);
}

Reporter::Report Reporter::add(support::Diagnostic diagnostic, bool is_muted) {
  if (diagnostic.severity == support::Severity::Error) ++failures_;
  if (is_muted) {
    discarded_ = support::Diagnostics(sources());
    return discarded_.add(std::move(diagnostic));
  }
  const auto in_library = [&](support::SourceRange range) {
    return range.begin.valid() && sources().is_library(range.begin);
  };
  std::size_t outer = calls_.size();
  while (outer > 0 && in_library(diagnostic.range)) diagnostic.range = calls_[--outer].range;
  Report report = diagnostics_.add(std::move(diagnostic));
  // The outermost call is the one that places the rest, so it is always shown.
  for (std::size_t shown = 0; outer-- > 0;) {
    const Call& call = calls_[outer];
    if (in_library(call.range) || (++shown > kMaxCallNotes && outer > 0)) continue;
    report.note_at(kInCall, call.range, call.function);
  }
  return report;
}

}  // namespace tilec::typed
