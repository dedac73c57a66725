#include "frontend/syntax/token_feed.h"

#include <utility>

#include "frontend/syntax/brackets.h"
#include "frontend/syntax/diagnostics.h"
#include "frontend/syntax/habits.h"
#include "grammar/parser.h"

namespace tilec::syntax {
namespace {

using Kind = Token::Kind;
using Symbol = Parser::token;

int symbol_of(const Token& token) {
  if (token.kind == Kind::End) return Symbol::YYEOF;
  if (token.kind == Kind::Invalid) return Symbol::INVALID;
  if (token.kind == Kind::UnrollBegin) return Symbol::UNROLL_BEGIN;
  if (token.kind == Kind::UnrollEnd) return Symbol::UNROLL_END;
  return token.symbol;
}

}  // namespace

TokenFeed::TokenFeed(std::vector<Token> tokens, Scopes& scopes, Storage& storage, support::Diagnostics& diagnostics)
    : tokens_(std::move(tokens)), scopes_(scopes), diagnostics_(diagnostics) {
  drop_misplaced_unroll_hints();
  balance_braces(tokens_, storage, diagnostics);
  partners_ = pair_brackets(tokens_, diagnostics);
}

void TokenFeed::drop_misplaced_unroll_hints() {
  size_t kept = 0;
  size_t hint = tokens_.size();
  for (uint32_t at = 0; at < tokens_.size(); ++at) {
    if (tokens_[at].kind == Kind::UnrollBegin) hint = kept;
    tokens_[kept++] = tokens_[at];
    if (tokens_[at].kind != Kind::UnrollEnd || hint >= kept) continue;
    const Token& next = (*this)[(*this)[at + 1].is("static") ? at + 2 : at + 1];
    if (!next.is("for") && !next.is("while") && !next.is("do")) {
      diagnostics_.report(diagnostic::kUnrollWithoutLoop, tokens_[hint].range());
      kept = hint;
    }
    hint = tokens_.size();
  }
  tokens_.resize(kept);
}

int TokenFeed::next(Span& span) {
  if (std::exchange(inserts_semicolon_, false)) {
    span = {position_, position_};
    return Symbol::SEMICOLON;
  }
  if (std::exchange(owes_meaning_, false)) {
    span = {position_ - 1, position_};
    return reads_as_type(position_ - 1) ? Symbol::IS_TYPE : Symbol::IS_VALUE;
  }
  while (drops_foreign_specifier(position_)) ++position_;
  const Token& token = tokens_[position_];
  span.begin = position_;
  if (token.kind != Kind::End) ++position_;
  span.end = position_;
  owes_meaning_ = token.kind == Kind::Identifier;
  return symbol_of(token);
}

void TokenFeed::move_to(uint32_t position) {
  position_ = position;
  owes_meaning_ = inserts_semicolon_ = false;
}

/// Reports a word such as `volatile` or `__device__` where it is used as a specifier, so that the rest can parse.
bool TokenFeed::drops_foreign_specifier(uint32_t at) {
  Token& token = tokens_[at];
  if (!token.is_word()) return false;
  const Token& next = (*this)[at + 1];
  if (token.kind == Kind::Keyword) {
    if (token.symbol != Symbol::UNEXPECTED || (!next.is_word() && !next.is("*"))) return false;
  } else {
    // A name may itself be declared here, as in `int constexpr const = 1`, or be a mask, as in `@m x = 1`.
    const bool precedes_more = next.kind == Kind::Identifier || (next.kind == Kind::Keyword && starts_statement(at));
    if (!precedes_more || (*this)[at - 1].is("@")) return false;
    if (scopes_.meaning(token.text) != Scopes::Meaning::Undeclared) return false;
  }
  const Habit* habit = find_habit(token.text);
  if (habit == nullptr || !habit->is_specifier) return false;
  if (!(*this)[at - 1].reported) report_habit(*habit, token, diagnostics_);
  token.reported = true;
  return true;
}

bool TokenFeed::starts_statement(uint32_t at) const {
  const Token& before = (*this)[at - 1];
  return at == 0 || before.is(";") || before.is("{") || before.is("}") || before.is("static") || before.is("inline") ||
         before.reported || (before.is("(") && (*this)[at - 2].is("for"));
}

/// An undeclared name is taken for a type where the statement can only be a declaration, so that the checker can say
/// that the type is unknown, and suggest one.
bool TokenFeed::reads_as_type(uint32_t at) const {
  const Scopes::Meaning meaning = scopes_.meaning(tokens_[at].text);
  if (meaning != Scopes::Meaning::Undeclared) return meaning == Scopes::Meaning::Type;
  if (!starts_statement(at) || find_habit(tokens_[at].text) != nullptr) return false;
  uint32_t name = at + 1;
  while ((*this)[name].is("*")) ++name;
  if ((*this)[name].kind != Kind::Identifier || starts_line(name)) return false;
  if (name == at + 1) return true;
  uint32_t after = name + 1;
  while ((*this)[after].is("[") && partner(after) != kNoPartner) after = partner(after) + 1;
  return (*this)[after].is("=");
}

uint32_t TokenFeed::partner(uint32_t at) const { return at < partners_.size() ? partners_[at] : kNoPartner; }

bool TokenFeed::starts_line(uint32_t at) const {
  if (at == 0 || (*this)[at].kind == Kind::End) return true;
  const support::Sources& sources = diagnostics_.sources();
  const support::SourceLocation before = sources.outside_macros(tokens_[at - 1].range()).end;
  const support::SourceLocation here = sources.outside_macros(tokens_[at].location);
  return sources.line_around(before).begin < sources.line_around(here).begin;
}

bool TokenFeed::starts_declaration(uint32_t at) const {
  const Token& token = (*this)[at];
  if (token.kind == Kind::Identifier) return scopes_.is_type(token.text) && !(*this)[at + 1].is("(");
  // The grammar declares the words of types and specifiers together.
  return token.kind == Kind::Keyword && token.symbol >= Symbol::AUTO && token.symbol <= Symbol::CONSTANT;
}

SourceRange TokenFeed::range(Span span) const {
  const support::SourceLocation begin = (*this)[span.begin].location;
  return {begin, span.end > span.begin ? tokens_[span.end - 1].end() : begin};
}

}  // namespace tilec::syntax
