#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

#include "frontend/syntax/storage.h"
#include "frontend/syntax/token.h"

namespace tilec::syntax {

/// Cuts a text into preprocessing tokens, by the rules in grammar/lexer.l. It reports nothing: whether a stray
/// character is a mistake depends on where it stands.
class Lexer {
 public:
  /// The tokens point into `text`, or into `storage` if there are line splices. `start` is the text's source offset.
  Lexer(std::string_view text, uint32_t start, Storage& storage);
  Lexer(const Lexer&) = delete;
  Lexer& operator=(const Lexer&) = delete;
  ~Lexer();

  /// After the last token, `End` for ever. That one starts a line.
  Token next();

  /// What Flex's rules fill in.
  struct Match {
    Token token;
    size_t begin = 0;
    size_t end = 0;
  };

 private:
  uint32_t source_offset(size_t spliced_offset, bool is_end);

  /// With the line splices taken out.
  std::string_view text_;
  uint32_t start_;
  /// Where in `text_` each splice was, and how many lie behind the last token.
  std::vector<uint32_t> splices_;
  size_t splices_passed_ = 0;
  /// Flex writes into the text that it scans.
  std::vector<char> buffer_;
  void* scanner_ = nullptr;
  Match match_;
  bool at_start_ = true;
  bool at_end_ = false;
};

/// The tokens of a text that is in no file, all placed at `place`. They point into `text`.
std::vector<Token> lex_at(std::string_view text, const Token& place, Storage& storage);

}  // namespace tilec::syntax
