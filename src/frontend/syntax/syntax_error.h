#pragma once
#include <cstdint>

#include "frontend/syntax/token_feed.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// The likeliest of the things that the parser would have taken.
enum class Expected : uint8_t {
  Statement,
  Expression,
  Type,
  Name,
  String,
  While,
  Semicolon,
  Colon,
  Less,
  Greater,
  LeftParenthesis,
  RightParenthesis,
  RightBracket,
  RightBrace,
  EndOfLine,
  Other,
};

struct SyntaxError {
  enum class Place : uint8_t { File, Struct, Block, Parentheses };
  Place place;
  /// The first token of the declaration, statement or parenthesis that did not parse.
  uint32_t start;
  /// The token that the parser could not take.
  uint32_t at;
  Expected expected;
};

/// Whether all that is wrong is a `;` left off the end of a line, so that the next statement starts at the error.
bool lacks_only_semicolon(const SyntaxError& error, const TokenFeed& feed);

/// Reports the mistake that the tokens around the error point to, or else what was expected. Says nothing if an error
/// already given for one of those tokens is the cause.
void report_syntax_error(const SyntaxError& error, const TokenFeed& feed, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
