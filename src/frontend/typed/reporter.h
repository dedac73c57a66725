#pragma once
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.h"
#include "support/source.h"

namespace tilec::typed {

#define TILEC_DIAGNOSTIC TILEC_DECLARE_DIAGNOSTIC
#include "frontend/typed/diagnostics.def"
#undef TILEC_DIAGNOSTIC

/// Reports in the user's terms: a mistake found inside the library is laid at the user's call, and one inside a called
/// function gets a note for each call that led there.
class Reporter {
 public:
  using Report = support::Diagnostics::Report;

  /// Inside a call, for as long as it lives.
  class CallScope {
   public:
    CallScope(Reporter& reporter, std::string_view function, support::SourceRange call);
    ~CallScope() { reporter_.calls_.pop_back(); }
    CallScope(const CallScope&) = delete;
    CallScope& operator=(const CallScope&) = delete;

   private:
    Reporter& reporter_;
  };

  explicit Reporter(support::Diagnostics& diagnostics) : diagnostics_(diagnostics), discarded_(diagnostics.sources()) {}

  template <int Arguments>
  Report report(const support::DiagnosticKind<Arguments>& kind, support::SourceRange range, const auto&... arguments) {
    return add({{kind.name, kind.severity, kind.message(arguments...), range}}, !missing.empty());
  }

  /// Counts as a failure, but is shown only if `is_first`: for what each use of one missing thing would repeat.
  template <int Arguments>
  Report report_if(bool is_first, const support::DiagnosticKind<Arguments>& kind, support::SourceRange range,
                   const auto&... arguments) {
    return add({{kind.name, kind.severity, kind.message(arguments...), range}}, !is_first || !missing.empty());
  }

  /// For a limit: reports, and throws support::Halt.
  template <int Arguments>
  [[noreturn]] void halt(const support::DiagnosticKind<Arguments>& kind, support::SourceRange range,
                         const auto&... arguments) {
    add({{kind.name, kind.severity, kind.message(arguments...), range}}, false);
    Report::halt();
  }

  const support::Sources& sources() const { return diagnostics_.sources(); }
  /// The user's text for a range, in quotes; or `otherwise`, where that is long or in the library.
  std::string quote(support::SourceRange range, std::string_view otherwise = "this") const;
  /// How many errors were met, shown or not.
  std::size_t failures() const { return failures_; }

  /// A metaparameter with no value that the code being checked has read. Nothing is reported while there is one, as
  /// its value might have dropped the code at fault.
  std::string_view missing;

 private:
  struct Call {
    std::string_view function;
    support::SourceRange range;
  };

  Report add(support::Diagnostic diagnostic, bool is_muted);

  support::Diagnostics& diagnostics_;
  support::Diagnostics discarded_;
  std::vector<Call> calls_;
  std::size_t failures_ = 0;
};

}  // namespace tilec::typed
