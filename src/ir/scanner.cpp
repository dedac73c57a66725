#include "ir/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/literal.h"
#include "support/error.h"

namespace tilec::ir {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::size_t kLongestShown = 40;

bool is_in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
         c == '-' || c == '+';
}

}  // namespace

std::string describe(const Scanner::Token& token) {
  if (token.kind == Scanner::Kind::End) return "the end of the file";
  if (token.kind == Scanner::Kind::LineEnd) return "the end of the line";
  const std::string quoted = quote(token.text.substr(0, kLongestShown));
  return fmt::format("'{}{}'", quoted.substr(1, quoted.size() - 2), token.text.size() > kLongestShown ? "..." : "");
}

Scanner::Scanner(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
  if (text_.size() >= INT32_MAX) fail(next_, "IR text must be smaller than 2 GiB");
  scan();
}

std::size_t Scanner::end_of_word(std::size_t from) const {
  while (from < text_.size() && is_in_word(text_[from])) ++from;
  return from;
}

std::size_t Scanner::end_of_string(std::size_t from) const {
  for (std::size_t at = from + 1; at < text_.size() && text_[at] != '\n'; at += text_[at] == '\\' ? 2 : 1) {
    if (text_[at] == '"') return at + 1;
  }
  fail(next_, "this string has no closing quote");
}

void Scanner::scan() {
  position_ = std::min(text_.find_first_not_of(" \t\r\f", position_), text_.size());
  if (text_.substr(position_).starts_with("//")) position_ = std::min(text_.find('\n', position_), text_.size());
  const std::size_t start = position_;
  next_ = {Kind::End, {}, line_, static_cast<int>(start - line_start_) + 1};
  if (start == text_.size()) return;

  if (text_[start] == '\n') {
    next_.kind = Kind::LineEnd;
    line_start_ = ++position_;
    ++line_;
  } else if (text_[start] == '"') {
    next_.kind = Kind::String;
    position_ = end_of_string(start);
  } else if (text_[start] == '%') {
    next_.kind = Kind::Label;
    position_ = end_of_word(text_.substr(start + 1).starts_with('"') ? end_of_string(start + 1) : start + 1);
  } else {
    next_.kind = is_in_word(text_[start]) ? Kind::Word : Kind::Mark;
    position_ = std::max(end_of_word(start), start + 1);
  }
  next_.text = text_.substr(start, position_ - start);
}

Scanner::Token Scanner::take() {
  const Token token = next_;
  scan();
  return token;
}

Scanner::Token Scanner::take(Kind kind, std::string_view what) {
  if (!at(kind)) fail_expected(what);
  return take();
}

bool Scanner::accept(std::string_view text) {
  if (!at(text)) return false;
  scan();
  return true;
}

void Scanner::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("'{}'", text));
}

void Scanner::skip_line_ends() {
  while (at(Kind::LineEnd)) scan();
}

void Scanner::end_statement() {
  if (!at(Kind::LineEnd) && !at(Kind::End) && !at("}")) fail_expected("the end of the line");
  skip_line_ends();
}

std::int64_t Scanner::take_integer(std::int64_t least, std::int64_t most) {
  const auto value = parse_integer(next_.text);
  if (!value) fail_expected("an integer");
  if (*value < least || *value > most) fail_expected(fmt::format("an integer from {} to {}", least, most));
  scan();
  return *value;
}

std::vector<std::int64_t> Scanner::take_integers(std::int64_t least, std::int64_t most) {
  std::vector<std::int64_t> values;
  expect("[");
  if (accept("]")) return values;
  do {
    values.push_back(take_integer(least, most));
  } while (accept(","));
  expect("]");
  return values;
}

std::string Scanner::take_string() {
  const Token token = take(Kind::String, "a string");
  auto text = unquote(token.text);
  if (!text) fail(token, R"(this string has an escape other than \n, \", \\ and \xHH)");
  return std::move(*text);
}

std::string Scanner::take_name() {
  if (at(Kind::String)) return take_string();
  if (!is_identifier(next_.text)) fail_expected("a name");
  return std::string(take().text);
}

void Scanner::fail(const Token& token, const std::string& message) const {
  throw support::SourceError(file_, token.line, token.column, message);
}

void Scanner::fail_expected(std::string_view what) const {
  fail(next_, fmt::format("expected {}, not {}", what, describe(next_)));
}

}  // namespace tilec::ir
