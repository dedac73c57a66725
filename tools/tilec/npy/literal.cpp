#include "tools/tilec/npy/literal.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <system_error>
#include <utility>

#include "tools/tilec/npy/dtype.h"

namespace tilec::npy {
namespace {

constexpr int kMaxDepth = 64;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Literal whole() {
    Literal literal = value(0);
    skip_spaces();
    if (at_ < text_.size()) fail("nothing more");
    return literal;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw FormatError(fmt::format("its header is damaged: at character {} there should be {}", at_ + 1, expected));
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    skip_spaces();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  Literal value(int depth) {
    if (depth > kMaxDepth) fail("less nesting");
    skip_spaces();
    const std::size_t start = at_;
    Literal literal = unspelled_value(depth);
    literal.source = text_.substr(start, at_ - start);
    return literal;
  }

  Literal unspelled_value(int depth) {
    if (take("(")) return sequence(Literal::Kind::Tuple, ")", depth);
    if (take("[")) return sequence(Literal::Kind::List, "]", depth);
    if (take("{")) return sequence(Literal::Kind::Dictionary, "}", depth);
    if (take("True")) return {.kind = Literal::Kind::Boolean, .number = 1};
    if (take("False")) return {.kind = Literal::Kind::Boolean, .number = 0};
    // Python 2 wrote u'name' and 3L.
    if (take("'") || take("u'")) return string('\'');
    if (take("\"") || take("u\"")) return string('"');
    return integer();
  }

  Literal sequence(Literal::Kind kind, std::string_view close, int depth) {
    Literal literal{.kind = kind};
    while (!take(close)) {
      literal.items.push_back(value(depth + 1));
      if (kind == Literal::Kind::Dictionary) {
        if (!take(":")) fail("':'");
        literal.items.push_back(value(depth + 1));
      }
      if (take(",")) continue;
      if (!take(close)) fail(fmt::format("',' or '{}'", close));
      if (kind == Literal::Kind::Tuple && literal.items.size() == 1) return std::move(literal.items.front());
      break;
    }
    return literal;
  }

  Literal string(char quote) {
    const std::size_t start = at_;
    while (at_ < text_.size() && text_[at_] != quote) at_ += text_[at_] == '\\' ? 2 : 1;
    if (at_ >= text_.size()) fail("the end of a string");
    return {.kind = Literal::Kind::String, .text = text_.substr(start, at_++ - start)};
  }

  Literal integer() {
    Literal literal;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), literal.number);
    if (error != std::errc()) fail("a string, a bracket or a number from 0 to 2^64 - 1");
    at_ = end - text_.data();
    if (text_.substr(at_).starts_with('L')) ++at_;
    return literal;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Literal parse_literal(std::string_view text) { return Parser(text).whole(); }

}  // namespace tilec::npy
