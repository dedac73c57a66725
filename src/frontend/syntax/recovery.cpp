#include "frontend/syntax/recovery.h"

#include <optional>

#include "frontend/syntax/brackets.h"
#include "frontend/syntax/diagnostics.h"

namespace tilec::syntax {
namespace {

using Kind = Token::Kind;
using Place = SyntaxError::Place;

/// In tokens, for a closing bracket that has no partner.
constexpr uint32_t kLongestSearch = 64;

bool has_tag(const Token& token) {
  return token.is("struct") || token.is("union") || token.is("enum") || token.is("class");
}

}  // namespace

void Recovery::note_error(uint32_t at, Expected expected) {
  error_.at = at;
  // A subscript entry may be a bare `:`, so that is all the parser waits for once no expression has begun.
  const bool lacks_entry = expected == Expected::Colon && (feed_[at - 1].is("[") || feed_[at - 1].is(","));
  error_.expected = lacks_entry ? Expected::Expression : expected;
}

void Recovery::report(Place place, uint32_t start) {
  error_.place = place;
  error_.start = start;
  if (error_.at != guessed_) report_syntax_error(error_, feed_, diagnostics_);
}

const Statement* Recovery::skip_file_item(uint32_t start) {
  feed_.scopes().close_headers();
  const Span span = skip_item(Place::File, start);
  return tree_.statement(invalid(span), span);
}

const Statement* Recovery::skip_statement(uint32_t start) {
  feed_.scopes().close_headers();
  const Span span = skip_item(Place::Block, start);
  return tree_.statement(invalid(span), span);
}

Declaration Recovery::skip_member(uint32_t start) {
  const Span span = skip_item(Place::Struct, start);
  return {.base = tree_.base(invalid(span), span), .range = feed_.range(span)};
}

Span Recovery::skip_item(Place place, uint32_t start) {
  report(place, start);
  uint32_t end = lacks_only_semicolon(error_, feed_) ? error_.at : end_of_item(start);
  // What is left of a broken `if` is parsed as statements of their own.
  if (feed_[end].is("else") && place == Place::Block) ++end;
  // Parsing must move on. Only a `}` that closes the enclosing braces can be in the way, and that one is no error.
  if (end == start && feed_[end].kind != Kind::End) ++end;
  feed_.move_to(end);
  declare_lost_names({start, end});
  return {start, end};
}

uint32_t Recovery::end_of_item(uint32_t start) const {
  bool has_initializer_or_tag = false;
  for (uint32_t at = start;; ++at) {
    const Token& token = feed_[at];
    const bool is_past_error = at >= error_.at;
    if (token.kind == Kind::End || token.is("}")) return at;
    if (is_past_error && (token.kind == Kind::OpenQuote || (token.is(";") && !is_inside_brackets(at)))) return at + 1;
    if (at > error_.at && starts_item(at)) return at;
    has_initializer_or_tag = has_initializer_or_tag || token.is("=") || has_tag(token);
    if (feed_.partner(at) == kNoPartner || feed_.partner(at) < at) continue;

    const bool is_body = token.is("{") && !has_initializer_or_tag;
    at = feed_.partner(at);
    if (is_body && at >= error_.at && !feed_[at + 1].is(";")) return at + 1;
  }
}

/// A `;` keeps the brackets around it from being paired; the closing one later on its line gives it away.
bool Recovery::is_inside_brackets(uint32_t semicolon) const {
  for (uint32_t at = semicolon + 1; at < semicolon + kLongestSearch && !feed_.starts_line(at); ++at) {
    if ((feed_[at].is(")") || feed_[at].is("]")) && feed_.partner(at) == kNoPartner) return true;
    if (feed_[at].is("{") || feed_[at].is("}")) break;
  }
  return false;
}

bool Recovery::starts_item(uint32_t at) const {
  const Token& token = feed_[at];
  const Token& before = feed_[at - 1];
  const bool is_statement = token.is("if") || token.is("for") || token.is("while") || token.is("return");
  const bool goes_on = before.is(",") || before.is("(") || before.is(">");
  return (is_statement ? error_.place == Place::Block : feed_.starts_declaration(at)) && !goes_on &&
         feed_.starts_line(at);
}

Invalid Recovery::skip_parentheses(uint32_t open) {
  report(Place::Parentheses, open);
  guessed_ = end_of_parentheses(open);
  feed_.move_to(guessed_);
  return invalid({open, guessed_});
}

uint32_t Recovery::end_of_parentheses(uint32_t open) const {
  if (feed_.partner(open) != kNoPartner) return feed_.partner(open) + 1;
  // Either the `)` is missing, or a `;` before it kept it from being paired.
  const bool is_for = feed_[open - 1].is("for");
  std::optional<uint32_t> statement_end;
  for (uint32_t at = error_.at;; ++at) {
    const Token& token = feed_[at];
    if (token.is(")") && feed_.partner(at) == kNoPartner) return at + 1;
    if (token.kind == Kind::End || token.is("{") || token.is("}") || at == error_.at + kLongestSearch) {
      return statement_end.value_or(at);
    }
    if (!statement_end && token.is(";") && (!is_for || feed_.starts_line(at + 1))) statement_end = at;
  }
}

void Recovery::after_struct() {
  const uint32_t next = feed_.position();
  const Token& token = feed_[next];
  const bool qualifies_the_struct = (token.is("const") || token.is("typedef")) && !feed_.starts_declaration(next + 1);
  const bool is_declarator = token.kind == Kind::Identifier && !feed_[next + 1].is_word() && !feed_[next + 1].is("*");
  if (!feed_.starts_declaration(next) || qualifies_the_struct || is_declarator || !feed_.starts_line(next)) return;
  const Token& brace = feed_[next - 1];
  if (!brace.reported) diagnostics_.report(diagnostic::kExpectedAfter, {brace.end(), brace.end()}, "';'", "the struct");
  feed_.insert_semicolon();
}

/// Later casts and declarations can then be parsed as they were meant.
void Recovery::declare_lost_names(Span span) {
  const auto declare = [&](uint32_t at) {
    if (feed_[at].kind == Kind::Identifier) feed_.scopes().declare(feed_[at].text, Scopes::Meaning::Type);
  };
  if (span.end - span.begin < 2) return;
  if (has_tag(feed_[span.begin]) || feed_[span.begin].is("using")) declare(span.begin + 1);
  // As in `int half = ...`, which hides a type.
  if (feed_.starts_declaration(span.begin) && feed_[span.begin + 2].is("=")) {
    feed_.scopes().declare(feed_[span.begin + 1].text, Scopes::Meaning::Value);
  }
  if (feed_[span.begin].is("typedef")) declare(span.end - (feed_[span.end - 1].is(";") ? 2 : 1));
}

Invalid Recovery::invalid(Span span) const {
  Invalid node;
  for (uint32_t at = span.begin; at < span.end; ++at) {
    if (feed_[at].kind == Kind::Identifier) node.names.push_back(feed_[at].text);
  }
  return node;
}

}  // namespace tilec::syntax
