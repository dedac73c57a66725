#pragma once
#include <stdexcept>
#include <string>
#include <string_view>

namespace tilec::support {

/// A mistake of the user's that has no place in the source: a file, an option, a tool that is missing.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake of the user's, found after the front end, at a known place: a tile that does not fit the target.
class SourceError : public UserError {
 public:
  SourceError(std::string file, int line, int column, const std::string& message);

  std::string file;
  int line;
  int column;
};

/// A bug in tilec.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void internal_error(std::string_view what);

/// An invariant that is checked in every build: a wrong kernel is worse than a refusal.
inline void require(bool holds, std::string_view what) {
  if (!holds) internal_error(what);
}

}  // namespace tilec::support
