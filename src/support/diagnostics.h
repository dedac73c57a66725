#pragma once
#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/source.h"

/// Each diagnostic is declared once, as a row of a table (a `.def` file):
///
///     TILEC_DIAGNOSTIC(kUndeclared, Error, "'{}' is not declared")
///     TILEC_DIAGNOSTIC(kDidYouMean, Note, "did you mean '{}'?")
///
/// A header makes the rows constants, and a test reads the same table to check that each has a case:
///
///     #define TILEC_DIAGNOSTIC TILEC_DECLARE_DIAGNOSTIC
///     #include "frontend/diagnostics.def"
///     #undef TILEC_DIAGNOSTIC
///
///     diagnostics.report(kUndeclared, name.range, name.text).note(kDidYouMean, nearest);
#define TILEC_DECLARE_DIAGNOSTIC(name, severity, format)                                                       \
  inline constexpr auto name = ::tilec::support::DiagnosticKind<::tilec::support::count_placeholders(format)>{ \
      #name, ::tilec::support::Severity::severity, format};

namespace tilec::support {

enum class Severity : uint8_t { Note, Warning, Error };

/// A row of a table. A report with the wrong number of arguments does not compile.
template <int Arguments>
struct DiagnosticKind {
  std::string_view name;
  Severity severity;
  /// For fmt, with unnumbered placeholders.
  std::string_view format;

  std::string message(const auto&... arguments) const {
    static_assert(sizeof...(arguments) == Arguments, "the diagnostic takes another number of arguments");
    return fmt::vformat(format, fmt::make_format_args(arguments...));
  }
};

consteval int count_placeholders(std::string_view format) {
  int count = 0;
  for (size_t at = format.find('{'); at != std::string_view::npos; at = format.find('{', at + 2)) {
    if (format[at + 1] != '{') ++count;
  }
  return count;
}

/// One message. The caret goes at the start of `range`, and the rest of `range` is underlined.
struct Message {
  /// The row's name, for tests.
  std::string_view kind;
  Severity severity = Severity::Error;
  std::string text;
  /// Invalid for a message about no place.
  SourceRange range;
  std::vector<SourceRange> underlines;
};

struct Diagnostic : Message {
  std::vector<Message> notes;
};

/// Thrown when there is no going on: a limit is passed, or errors are too many. The reason is already reported.
class Halt : public std::exception {
 public:
  const char* what() const noexcept override { return "compilation stopped"; }
};

struct RenderOptions {
  bool color = false;
  /// Shows warnings as errors.
  bool warnings_are_errors = false;
};

/// Collects the diagnostics of one compilation. A copy goes on from where the original stands.
class Diagnostics {
 public:
  /// Adds to the diagnostic just reported. Use it before the next report.
  class Report {
   public:
    Report& underline(SourceRange range);

    /// Advice, with no place.
    template <int Arguments>
    Report& note(const DiagnosticKind<Arguments>& kind, const auto&... arguments) {
      return note_at(kind, {}, arguments...);
    }
    template <int Arguments>
    Report& note_at(const DiagnosticKind<Arguments>& kind, SourceRange range, const auto&... arguments) {
      return add_note({kind.name, kind.severity, kind.message(arguments...), range});
    }

    /// Ends the compilation by throwing `Halt`.
    [[noreturn]] static void halt() { throw Halt(); }

   private:
    friend class Diagnostics;
    explicit Report(Diagnostic* diagnostic) : diagnostic_(diagnostic) {}
    Report& add_note(Message note);

    /// Null for a diagnostic that was dropped.
    Diagnostic* diagnostic_;
  };

  explicit Diagnostics(const Sources& sources) : sources_(&sources) {}

  /// Drops a diagnostic that was already given with the same text at the same place, and warnings past the hundredth.
  /// Throws `Halt` for the error after the hundredth. Notes for macro expansions are added when rendering.
  template <int Arguments>
  Report report(const DiagnosticKind<Arguments>& kind, SourceRange range, const auto&... arguments) {
    return add({{kind.name, kind.severity, kind.message(arguments...), range}});
  }
  /// Reports a ready-made diagnostic, such as one of another collection.
  Report add(Diagnostic diagnostic);

  const std::vector<Diagnostic>& all() const { return all_; }
  const Sources& sources() const { return *sources_; }
  int error_count() const { return errors_; }
  int warning_count() const { return warnings_; }
  bool has_errors() const { return errors_ > 0; }
  bool failed(bool warnings_are_errors) const { return errors_ > 0 || (warnings_are_errors && warnings_ > 0); }

  /// All of them in source order, each with its line and caret. Empty if there are none.
  std::string render(RenderOptions options = {}) const;

 private:
  const Sources* sources_;
  std::vector<Diagnostic> all_;
  std::set<std::pair<SourceLocation, std::string>> seen_;
  int errors_ = 0;
  int warnings_ = 0;
  bool overflowed_ = false;
};

}  // namespace tilec::support
