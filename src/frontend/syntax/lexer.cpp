#include "frontend/syntax/lexer.h"

#include <algorithm>
#include <new>
#include <string>

#include "grammar/lexer.h"

namespace tilec::syntax {
namespace {

constexpr std::string_view kSplice = "\\\n";

}  // namespace

Lexer::Lexer(std::string_view text, uint32_t start, Storage& storage) : text_(text), start_(start) {
  std::string spliced;
  for (size_t at = text.find(kSplice); at != std::string_view::npos; at = text.find(kSplice)) {
    spliced += text.substr(0, at);
    splices_.push_back(static_cast<uint32_t>(spliced.size()));
    text.remove_prefix(at + kSplice.size());
  }
  if (!splices_.empty()) text_ = storage.keep(spliced.append(text));

  // Flex wants two NULs at the end, and rescans the current token at every other one.
  buffer_.resize(text_.size() + 2);
  std::ranges::replace_copy(text_, buffer_.begin(), '\0', '\1');
  if (tilec_lex_init_extra(&match_, &scanner_) != 0) throw std::bad_alloc();
  tilec__scan_buffer(buffer_.data(), buffer_.size(), scanner_);
}

Lexer::~Lexer() { tilec_lex_destroy(scanner_); }

Token Lexer::next() {
  Token& token = match_.token;
  token = {.starts_line = at_start_};
  at_start_ = false;
  at_end_ = at_end_ || tilec_lex(scanner_) == 0;
  if (at_end_) {
    match_.begin = match_.end;
    token.starts_line = true;
  }
  if (token.text.empty()) token.text = text_.substr(match_.begin, match_.end - match_.begin);
  token.location = {source_offset(match_.begin, false)};
  token.length = source_offset(match_.end, true) - token.location.offset;
  return token;
}

uint32_t Lexer::source_offset(size_t spliced_offset, bool is_end) {
  // A splice between two tokens belongs to neither.
  while (splices_passed_ < splices_.size() && splices_[splices_passed_] + (is_end ? 1 : 0) <= spliced_offset) {
    ++splices_passed_;
  }
  return static_cast<uint32_t>(start_ + spliced_offset + splices_passed_ * kSplice.size());
}

std::vector<Token> lex_at(std::string_view text, const Token& place, Storage& storage) {
  Lexer lexer(text, 0, storage);
  std::vector<Token> tokens;
  for (Token token = lexer.next(); token.kind != Token::Kind::End; token = lexer.next()) {
    token.location = place.location;
    token.length = place.length;
    token.starts_line = false;
    if (tokens.empty()) token.follows_space = place.follows_space;
    tokens.push_back(token);
  }
  return tokens;
}

}  // namespace tilec::syntax
