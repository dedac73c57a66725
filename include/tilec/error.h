#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tilec/export.h"

namespace tilec {

/// Thrown as it is for a file that cannot be read, an unknown name, an absent GPU or an error of its driver.
class TILEC_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Severity : std::uint8_t { Note, Warning, Error };

struct Diagnostic {
  Severity severity = Severity::Error;
  /// Empty, with a line of 0, for a diagnostic about no place.
  std::string file;
  int line = 0;
  int column = 0;
  std::string message;
};

/// The source is wrong, or does not fit the target. `what()` is the report that the command shows, with source lines,
/// carets and notes.
class TILEC_API CompileError : public Error {
 public:
  CompileError(const std::string& report, std::vector<Diagnostic> diagnostics)
      : Error(report), diagnostics_(std::move(diagnostics)) {}

  /// The warnings too.
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// A launch was refused for its arguments or its grid. Nothing ran.
class TILEC_API LaunchError : public Error {
 public:
  using Error::Error;
};

enum class FaultKind : std::uint8_t { OutOfBounds, Misaligned, Race, Assertion, MultipleOf, Align, Deadlock };

struct Fault {
  FaultKind kind = FaultKind::Assertion;
  std::string file;
  int line = 0;
  std::array<std::int64_t, 3> program = {};
  /// The element's index on each axis of its tile. Empty for a scalar, or where `thread` is given.
  std::vector<std::int64_t> element;
  /// For a memory fault on a simulator.
  std::optional<int> thread;
  /// An assertion's text, or what the access was.
  std::string detail;
};

/// The kernel made a mistake while it ran, and a checking device or ModuleOptions::checked caught it.
class TILEC_API FaultError : public Error {
 public:
  FaultError(const std::string& report, Fault fault) : Error(report), fault_(std::move(fault)) {}

  const Fault& fault() const { return fault_; }

 private:
  Fault fault_;
};

/// A bug in tilec.
class TILEC_API InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace tilec
