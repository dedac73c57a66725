#pragma once
#include <cstdint>
#include <string_view>

#include "support/source.h"

namespace tilec::syntax {

struct Token {
  enum class Kind : uint8_t {
    End,
    Identifier,
    Keyword,
    Number,
    Character,
    String,
    Punctuator,
    /// A quote with no partner, and the rest of its line.
    OpenQuote,
    /// A comment that runs to the end of the file.
    OpenComment,
    /// A character that begins no token.
    Stray,
    /// Stands for what the preprocessor could not expand.
    Invalid,
    /// These two enclose the count of a `#pragma unroll`.
    UnrollBegin,
    UnrollEnd,
  };

  std::string_view text;
  support::SourceLocation location;
  /// In the source, which is not always the text's size: the token may hold a line splice or be made by a macro.
  uint32_t length = 0;
  /// The parser's number for a keyword or punctuator.
  uint8_t symbol = 0;
  Kind kind = Kind::End;
  bool starts_line : 1 = false;
  bool follows_space : 1 = false;
  /// Names a macro within that macro's own expansion, and so is never replaced (C17 6.10.3.4).
  bool never_expands : 1 = false;
  /// An error was given for it, so it is not to cause a syntax error too.
  bool reported : 1 = false;

  bool is(std::string_view spelling) const { return text == spelling; }
  /// Keywords are names like any other to the preprocessor.
  bool is_word() const { return kind == Kind::Identifier || kind == Kind::Keyword; }
  support::SourceLocation end() const { return {location.offset + length, location.expansion}; }
  support::SourceRange range() const { return {location, end()}; }
};

}  // namespace tilec::syntax
