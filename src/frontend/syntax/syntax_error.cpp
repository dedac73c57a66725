#include "frontend/syntax/syntax_error.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/syntax/brackets.h"
#include "frontend/syntax/diagnostics.h"
#include "frontend/syntax/habits.h"
#include "frontend/syntax/preprocessor.h"
#include "support/spelling.h"

namespace tilec::syntax {
namespace {

using Kind = Token::Kind;
using Place = SyntaxError::Place;

bool is_any(const Token& token, std::initializer_list<std::string_view> spellings) {
  return std::ranges::find(spellings, token.text) != spellings.end();
}

std::string describe(const Token& token) {
  if (token.kind == Kind::End) return "the end of the file";
  if (token.kind == Kind::UnrollEnd) return "the end of the line";
  return token.kind == Kind::String ? "a string" : fmt::format("'{}'", token.text);
}

std::string_view describe(Expected expected) {
  switch (expected) {
    case Expected::Statement:
      return "a statement";
    case Expected::Expression:
      return "an expression";
    case Expected::Type:
      return "a type";
    case Expected::Name:
      return "a name";
    case Expected::String:
      return "a string";
    case Expected::While:
      return "'while'";
    case Expected::Semicolon:
      return "';'";
    case Expected::Colon:
      return "':'";
    case Expected::Less:
      return "'<'";
    case Expected::Greater:
      return "'>'";
    case Expected::LeftParenthesis:
      return "'('";
    case Expected::RightParenthesis:
      return "')'";
    case Expected::RightBracket:
      return "']'";
    case Expected::RightBrace:
      return "'}'";
    case Expected::EndOfLine:
      return "the end of the line";
    case Expected::Other:
      break;
  }
  return {};
}

/// Each `explains_` function knows one family of mistakes. It reports and returns true if this error is one of them.
class Explainer {
 public:
  Explainer(const SyntaxError& error, const TokenFeed& feed, support::Diagnostics& diagnostics)
      : error_(error),
        feed_(feed),
        diagnostics_(diagnostics),
        token_(feed[error.at]),
        before_(feed[error.at - 1]),
        after_(feed[error.at + 1]) {}

  void explain() {
    if (any_so_far([](const Token& token) { return token.reported; })) return;
    if (explains_token() || explains_word() || explains_line_end() || explains_c() || explains_declaration() ||
        explains_statement() || explains_other_language() || explains_type()) {
      return;
    }
    report_expectation();
  }

 private:
  bool expects(Expected expected) const { return error_.expected == expected; }
  bool any_so_far(auto holds) const {
    for (uint32_t at = error_.start; at <= error_.at; ++at) {
      if (holds(feed_[at])) return true;
    }
    return false;
  }
  bool is_undeclared(const Token& token) const {
    return token.kind == Kind::Identifier && feed_.scopes().meaning(token.text) == Scopes::Meaning::Undeclared;
  }
  bool in_declaration() const {
    if (error_.place == Place::File || error_.place == Place::Struct) return true;
    return feed_.starts_declaration(error_.place == Place::Parentheses ? error_.start + 1 : error_.start);
  }

  template <int Arguments>
  bool say(const support::DiagnosticKind<Arguments>& kind, const Token& place, const auto&... arguments) {
    diagnostics_.report(kind, place.range(), arguments...);
    return true;
  }
  bool left_out(std::string_view what, std::string_view advice) {
    diagnostics_.report(diagnostic::kLeftOut, token_.range(), what).note(diagnostic::kAdvice, advice);
    return true;
  }
  bool foreign(const Token& place, std::string_view what, std::string_view origin, std::string_view advice) {
    diagnostics_.report(diagnostic::kForeign, place.range(), what, origin).note(diagnostic::kAdvice, advice);
    return true;
  }
  bool unexpected(std::string_view advice) {
    diagnostics_.report(diagnostic::kUnexpected, token_.range(), describe(token_)).note(diagnostic::kAdvice, advice);
    return true;
  }

  bool explains_token() {
    if (token_.kind == Kind::OpenQuote) return say(diagnostic::kOpenQuote, token_, token_.text[0]);
    if (token_.is("#")) return unexpected("a directive starts its line, and a comment starts with '//'");
    if (token_.is("\\")) return unexpected("a backslash joins lines only if nothing follows it, not even a space");
    if (token_.kind == Kind::Stray || token_.is("##")) return say(diagnostic::kUnexpected, token_, describe(token_));

    const support::Sources& sources = diagnostics_.sources();
    const bool from_option = token_.location.expansion != 0 && sources.file(token_.location).name == kCommandLine;
    if (!from_option || !expects(Expected::Name) || !any_so_far([](const Token& word) { return word.is("tunable"); })) {
      return false;
    }
    const support::MacroExpansion& expansion = sources.expansion(token_.location);
    diagnostics_.report(diagnostic::kDefinesMetaparameter, expansion.use, expansion.macro);
    return true;
  }

  bool explains_word() {
    const auto ends_declarator = [](const Token& token) { return is_any(token, {"=", ";", ",", ")", "["}); };
    if (token_.kind == Kind::Keyword && expects(Expected::Name) && ends_declarator(after_) && !token_.is("else")) {
      return say(diagnostic::kReservedWord, token_, token_.text);
    }
    const Token& type = feed_[error_.at - 2];
    const bool follows_type =
        error_.at >= error_.start + 2 && (feed_.starts_declaration(error_.at - 2) || type.is("*"));
    if (before_.kind == Kind::Keyword && follows_type && (token_.is("=") || (before_.is("align") && !token_.is("(")))) {
      return say(diagnostic::kReservedWord, before_, before_.text);
    }
    // The word that shows the habit may be a little before the error, as in `static_cast<float>`, or just after it.
    for (const uint32_t at : {error_.start, error_.at - 2, error_.at - 1, error_.at, error_.at + 1}) {
      if (at < error_.start || at > error_.at + (is_any(token_, {"@", "("}) || before_.is("for") ? 1 : 0)) continue;
      const Habit* habit = find_habit(feed_[at].text);
      if (habit == nullptr || (feed_[at].kind != Kind::Keyword && !is_undeclared(feed_[at]))) continue;
      report_habit(*habit, feed_[at], diagnostics_);
      return true;
    }
    return false;
  }

  bool explains_line_end() {
    if (!lacks_only_semicolon(error_, feed_)) return false;
    // Where the line ends with a macro, the `;` belongs after its use.
    const support::SourceLocation end = diagnostics_.sources().outside_macros(before_.range()).end;
    diagnostics_.report(diagnostic::kExpectedAfter, {end, end}, "';'", describe(before_));
    return true;
  }

  bool explains_c() {
    if (token_.is(":") && error_.place == Place::Struct && after_.kind == Kind::Number) {
      return left_out("bit-fields", "use an integer member, with shifts and masks");
    }
    if (token_.is(":") && error_.place == Place::Block && error_.at == error_.start + 1 && !after_.is(":")) {
      return left_out("labels", "there is no 'goto', and a declaration starts with its type, as in 'int n = 0;'");
    }
    if (token_.is("(") && expects(Expected::Name) && (after_.kind == Kind::Identifier || after_.is("*"))) {
      return left_out("parenthesised declarators", "drop the parentheses; a cast is written '(float)x'");
    }
    if (!expects(Expected::Expression)) return false;
    const uint32_t open = feed_.partner(error_.at - 1);
    if (token_.is("{") && before_.is(")") && open != kNoPartner && feed_.starts_declaration(open + 1)) {
      return left_out("compound literals", "a struct is made by its name, as in 'Pair(a, b)'");
    }
    if (is_any(token_, {".", "["}) && is_any(before_, {"{", ","}) && in_declaration()) {
      return left_out("designated initialisers", "list all the values in order");
    }
    return false;
  }

  bool explains_declaration() {
    const Token& first = feed_[error_.start];
    const bool starts_like_statement =
        first.kind != Kind::Identifier ? !feed_.starts_declaration(error_.start) : is_any(token_, {"=", "[", "(", "."});
    if (error_.place == Place::File && error_.at <= error_.start + 1 && starts_like_statement) {
      return say(diagnostic::kOutsideFunction, first);
    }
    if (token_.is("{") && expects(Expected::Expression)) {
      return unexpected("a list in braces can only be the initialiser in a declaration");
    }
    if (!in_declaration()) return false;
    if (token_.is("=") && expects(Expected::Name) && before_.kind == Kind::Identifier &&
        !feed_.scopes().is_type(before_.text)) {
      return say(diagnostic::kMissingType, before_, before_.text);
    }
    if (token_.is("(") && expects(Expected::Semicolon) && before_.kind == Kind::Identifier &&
        error_.place != Place::File) {
      return say(diagnostic::kNestedFunction, before_);
    }
    if (token_.is("&") && expects(Expected::Name)) return unexpected("only a parameter can be a reference");
    if (token_.is("=") && error_.place == Place::Struct) return unexpected("a member has no initialiser");
    if (token_.is("}") && before_.is("{"))
      return unexpected("a list cannot be empty; with no initialiser, a variable is zero");
    if (token_.is("]") && before_.is("[")) return unexpected("a tile needs its extents; memory is passed as a pointer");
    return false;
  }

  bool explains_statement() {
    if (token_.is("else") && expects(Expected::Statement)) return say(diagnostic::kElseWithoutIf, token_);
    if (before_.is("@") && expects(Expected::Name)) return say(diagnostic::kBadMask, token_);
    const uint32_t mask = before_.is(")") ? feed_.partner(error_.at - 1) : error_.at - 1;
    const bool is_declaration = feed_.starts_declaration(error_.at);
    if (expects(Expected::Expression) && mask != kNoPartner && feed_[mask - 1].is("@") &&
        (is_declaration || is_any(token_, {"if", "for", "while", "do", "return", "break", "continue", "@"}))) {
      return say(diagnostic::kBadMaskedStatement, token_);
    }
    return expects(Expected::Statement) && is_declaration && say(diagnostic::kDeclarationNeedsBlock, token_);
  }

  bool explains_other_language() {
    if (token_.is("<") && before_.is("<<")) {
      return foreign(before_, "<<<", "CUDA",
                     "the host launches a kernel, over its 'grid(...)'; a function is just called");
    }
    if (token_.is(":") && after_.is(":") && !after_.follows_space) {
      return foreign(token_, "::", "C++", "built-in functions have plain names, as in 'max(a, b)'");
    }
    if (token_.is("if") && !expects(Expected::Expression))
      return unexpected("a choice of values is written 'c ? a : b'");
    if (is_any(before_, {"if", "while", "for"}) && expects(Expected::LeftParenthesis)) {
      return unexpected(fmt::format("what follows '{}' goes in parentheses", before_.text));
    }
    if (token_.is("...")) return unexpected("a range is 'a ... b'; in a subscript, ':' keeps an axis");
    if (token_.is(".") && before_.is(".")) return unexpected("a range has three periods, as in '0 ... 16'");
    if (token_.is("[") && expects(Expected::Expression)) return unexpected("a list of values goes in braces");
    if (token_.is("newaxis")) return unexpected("'newaxis' is a whole entry of a subscript, as in 'x[:, newaxis]'");
    return false;
  }

  bool explains_type() {
    const bool named_type =
        expects(Expected::LeftParenthesis) && before_.kind == Kind::Identifier && feed_.scopes().is_type(before_.text);
    if (named_type || (expects(Expected::Expression) && feed_.starts_declaration(error_.at) && !is_new_line())) {
      const Token& type = named_type ? before_ : token_;
      diagnostics_.report(diagnostic::kTypeAsValue, type.range(), type.text)
          .note(diagnostic::kAdvice, fmt::format("a conversion is written '({})x'", type.text));
      return true;
    }
    uint32_t name = error_.at - (token_.is(")") ? 1 : 2);
    while (feed_[name].is("*")) --name;
    const bool is_cast = token_.is(")") ? before_.is("*") : before_.is(")") && token_.kind != Kind::Punctuator;
    if (!is_cast || !is_undeclared(feed_[name]) || !feed_[name - 1].is("(") || feed_[name - 2].is_word()) return false;
    std::vector<std::string_view> types = {"int", "float", "double", "long", "short", "char", "bool", "unsigned"};
    std::ranges::copy(feed_.scopes().type_names(), std::back_inserter(types));
    auto report = diagnostics_.report(diagnostic::kUnknownCastType, feed_[name].range(), feed_[name].text);
    if (const auto nearest = support::suggest_spelling(feed_[name].text, types)) {
      report.note(diagnostic::kDidYouMean, *nearest);
    }
    return true;
  }

  bool is_new_line() const { return error_.at > error_.start && feed_.starts_line(error_.at); }

  void report_expectation() {
    const bool closes_nothing = is_any(token_, {")", "]"}) && feed_.partner(error_.at) == kNoPartner;
    if (expects(Expected::Other) || (closes_nothing && expects(Expected::Semicolon))) {
      say(diagnostic::kUnexpected, token_, describe(token_));
      return;
    }
    // What is missing at a line's end is shown there, not at whatever the next line starts with.
    const std::string_view wanted = describe(error_.expected);
    auto report = is_new_line() ? diagnostics_.report(diagnostic::kExpectedAfter, {before_.end(), before_.end()},
                                                      wanted, describe(before_))
                                : diagnostics_.report(diagnostic::kExpected, token_.range(), wanted, describe(token_));
    if (!expects(Expected::RightParenthesis) && !expects(Expected::RightBracket)) return;
    for (uint32_t at = error_.at; at-- > error_.start;) {
      if (is_any(feed_[at], {"(", "["})) {
        report.note_at(diagnostic::kToMatch, feed_[at].range(), feed_[at].text);
        return;
      }
      at = std::min(at, feed_.partner(at));
    }
  }

  const SyntaxError& error_;
  const TokenFeed& feed_;
  support::Diagnostics& diagnostics_;
  const Token& token_;
  const Token& before_;
  const Token& after_;
};

}  // namespace

bool lacks_only_semicolon(const SyntaxError& error, const TokenFeed& feed) {
  if (error.expected != Expected::Semicolon || error.place == Place::Parentheses || error.at == error.start)
    return false;
  const Token& token = feed[error.at];
  if (token.is("}") || token.is("else")) return true;
  const bool may_start_statement = token.is_word() || token.kind == Kind::End || token.kind == Kind::UnrollBegin;
  return may_start_statement && feed.starts_line(error.at);
}

void report_syntax_error(const SyntaxError& error, const TokenFeed& feed, support::Diagnostics& diagnostics) {
  Explainer(error, feed, diagnostics).explain();
}

}  // namespace tilec::syntax
