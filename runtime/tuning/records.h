#pragma once
// What tuning keeps, and its two JSON formats, which docs/tuning.md describes. A reader passes over members that it
// does not know, so one can be added without a new version.

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tilec/tuned_kernel.h"

namespace tilec::tuning {

/// What a winner is the best for.
struct Key {
  std::string kernel;
  /// The digest of the preprocessed source, without any swept macro.
  std::string source;
  std::string target;
  /// Its description.
  std::string device;
  /// Those that change the code, such as `fast-math`.
  std::vector<std::string> options;
  Picks picks;
  /// Rounded.
  Picks arguments;

  friend bool operator==(const Key&, const Key&) = default;
};

struct Winner {
  Key key;
  Configuration configuration;
  /// The digest with its macros defined, which may bring in text that the key's does not cover.
  std::string source;
  double median_us = 0;
};

/// The trials of one sweep so far.
struct Journal {
  std::vector<Trial> trials;
  /// Whether it came to its end or to that of its budget, and was not interrupted.
  bool is_concluded = false;
};

/// The first that is Ok, against which the others were checked. Null with none.
const Trial* reference_of(const Journal& journal);
/// What to store when another process has stored `theirs` for the same sweep. Trials that were checked against
/// different references are never mixed.
Journal merge(Journal ours, const Journal& theirs);

class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// On one line.
std::string write_key(const Key& key);
std::string write_winners(const std::vector<Winner>& winners);
/// The key is there for people to read.
std::string write_journal(const Key& key, const Journal& journal);

/// These throw FormatError.
std::vector<Winner> read_winners(std::string_view text);
Journal read_journal(std::string_view text);

}  // namespace tilec::tuning
