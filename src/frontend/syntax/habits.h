#pragma once
#include <string_view>

#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// A word that people bring from C, C++, CUDA or Python. Only C's are reserved: the others are plain names, and are
/// looked up here only where they are undeclared and the text does not parse.
struct Habit {
  std::string_view word;
  std::string_view origin;
  std::string_view advice;
  /// The declaration parses once the word is dropped.
  bool is_specifier = false;
};

/// Null if the word is not one.
const Habit* find_habit(std::string_view word);

void report_habit(const Habit& habit, const Token& token, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
