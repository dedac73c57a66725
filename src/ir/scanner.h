#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::ir {

/// The tokens of IR text, with one of lookahead. A mistake throws support::SourceError.
class Scanner {
 public:
  /// A Word is a keyword, name or number; a Label starts with `%`; a Mark is any other single character.
  enum class Kind : std::uint8_t { Word, Label, String, Mark, LineEnd, End };

  struct Token {
    Kind kind = Kind::End;
    std::string_view text;
    int line = 1;
    int column = 1;
  };

  Scanner(std::string_view text, std::string file);

  const Token& peek() const { return next_; }
  bool at(Kind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text; }

  Token take();
  /// `what` names the token in the error.
  Token take(Kind kind, std::string_view what);
  bool accept(std::string_view text);
  void expect(std::string_view text);
  void skip_line_ends();
  /// A statement ends with its line, or before the `}` of its block.
  void end_statement();

  std::int64_t take_integer(std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX);
  /// `[1, 2, 3]`.
  std::vector<std::int64_t> take_integers(std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX);
  std::string take_string();
  /// An identifier, or a string.
  std::string take_name();

  [[noreturn]] void fail(const Token& token, const std::string& message) const;
  /// Says that the next token is not `what`.
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  void scan();
  std::size_t end_of_word(std::size_t from) const;
  std::size_t end_of_string(std::size_t from) const;

  std::string_view text_;
  std::string file_;
  std::size_t position_ = 0;
  std::size_t line_start_ = 0;
  int line_ = 1;
  Token next_;
};

/// A token's text as a message shows it: in quotes, escaped, and cut if long.
std::string describe(const Scanner::Token& token);

}  // namespace tilec::ir
