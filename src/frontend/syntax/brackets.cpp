#include "frontend/syntax/brackets.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "frontend/syntax/budget.h"
#include "frontend/syntax/diagnostics.h"
#include "frontend/syntax/lexer.h"

namespace tilec::syntax {
namespace {

/// `kernel`, or two or more words and stars before a `(`.
bool starts_function(std::span<const Token> tokens) {
  constexpr size_t kLongestHead = 8;
  if (tokens[0].is("kernel") || tokens[0].is("__global__")) return true;
  if (!tokens[0].is_word() || tokens[0].is("return") || tokens[0].is("else") || tokens[0].is("do")) return false;
  size_t at = 1;
  while (at < kLongestHead && (tokens[at].is_word() || tokens[at].is("*"))) ++at;
  return at > 1 && tokens[at].is("(") && tokens[at - 1].kind == Token::Kind::Identifier;
}

class BraceBalancer {
 public:
  BraceBalancer(int64_t surplus, Storage& storage, support::Diagnostics& diagnostics)
      : surplus_(surplus), storage_(storage), diagnostics_(diagnostics) {}

  std::vector<Token> balance(std::span<const Token> tokens) && {
    for (size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      const support::SourcePosition position = storage_.sources.position(token.location);
      const bool starts_line = std::exchange(line_, position.line) != position.line;
      if (starts_line) line_indent_ = position.column;
      if (parentheses_ == 0 && (result_.empty() || ends_statement(result_.back()))) statement_indent_ = line_indent_;
      while (!open_.empty() && is_left_open(tokens.subspan(at), starts_line)) close_before(token);
      if (lacks_body_brace(token, starts_line)) open_before(token);
      if (token.is("}") && is_unopened(tokens[at + 1], starts_line)) {
        diagnostics_.report(diagnostic::kUnopenedBrace, token.range());
        ++surplus_;
      } else if (token.is("{") && surplus_ > 0 && !next_opens()) {
        diagnostics_.report(diagnostic::kUnexpected, token.range(), "'{'");
        --surplus_;
      } else {
        keep(token);
      }
    }
    return std::move(result_);
  }

 private:
  enum class Opens : uint8_t { Block, Struct, List };
  struct OpenBrace {
    Token token;
    /// Of the line on which the brace's statement starts.
    int indent;
    Opens opens;
  };

  static bool ends_statement(const Token& token) { return token.is(";") || token.is("{") || token.is("}"); }
  bool kept_is(size_t back, std::string_view text) const {
    return back <= result_.size() && result_[result_.size() - back].is(text);
  }

  /// What a `{` would open here, if anything.
  std::optional<Opens> next_opens() const {
    if (kept_is(1, "=") || (!open_.empty() && open_.back().opens == Opens::List)) return Opens::List;
    if (kept_is(1, "struct") || kept_is(2, "struct")) return Opens::Struct;
    const bool in_block = !open_.empty() && open_.back().opens == Opens::Block;
    const bool follows_header = kept_is(1, ")") || kept_is(1, "else") || kept_is(1, "do") || kept_is(2, "@");
    return follows_header || (in_block && ends_statement(result_.back())) ? std::optional(Opens::Block) : std::nullopt;
  }

  bool is_left_open(std::span<const Token> rest, bool starts_line) const {
    if (rest[0].kind == Token::Kind::End) return true;
    if (surplus_ <= 0) return false;
    const OpenBrace& innermost = open_.back();
    if (innermost.opens == Opens::List) return rest[0].is(";");
    if (!starts_line || !ends_statement(result_.back())) return false;
    return line_indent_ < innermost.indent || (line_indent_ == innermost.indent && starts_function(rest));
  }

  bool is_unopened(const Token& next, bool starts_line) const {
    if (open_.empty()) return true;
    if (surplus_ >= 0 || open_.back().opens != Opens::Block) return false;
    if (!starts_line && !ends_statement(result_.back())) return true;
    // It would end the function, yet the text goes on indented.
    const bool is_last = next.kind == Token::Kind::End || storage_.sources.position(next.location).column == 1;
    return open_.size() == 1 && line_indent_ > open_.back().indent && (starts_line || !is_last);
  }

  bool lacks_body_brace(const Token& token, bool starts_line) const {
    if (surplus_ >= 0 || !open_.empty() || parentheses_ > 0 || !kept_is(1, ")")) return false;
    return token.is("return") || (starts_line && !token.is("{") && !token.is("grid") && !token.is(";"));
  }

  void open_before(const Token& next) {
    const support::SourceLocation end = result_.back().end();
    diagnostics_.report(diagnostic::kExpectedAfter, {end, end}, "'{'", "')'");
    keep(lex_at("{", next, storage_)[0]);
    ++surplus_;
  }

  void close_before(const Token& next) {
    if (!next.reported) {
      auto report = diagnostics_.report(diagnostic::kUnclosedBrace, open_.back().token.range());
      if (next.kind != Token::Kind::End) report.note_at(diagnostic::kBraceBelongsHere, next.range());
    }
    Token brace = lex_at("}", next, storage_)[0];
    brace.reported = true;
    keep(brace);
    --surplus_;
  }

  void keep(const Token& token) {
    if (token.is("{")) open_.push_back({token, statement_indent_, next_opens().value_or(Opens::Struct)});
    if (token.is("}")) open_.pop_back();
    if (token.is("(")) ++parentheses_;
    if (token.is(")") && parentheses_ > 0) --parentheses_;
    if (token.is("{") || token.is("}")) parentheses_ = 0;
    result_.push_back(token);
  }

  /// How many more `{` than `}` the file has, less the repairs so far.
  int64_t surplus_;
  Storage& storage_;
  support::Diagnostics& diagnostics_;
  std::vector<Token> result_;
  std::vector<OpenBrace> open_;
  int line_ = 0;
  int line_indent_ = 0;
  int statement_indent_ = 0;
  int parentheses_ = 0;
};

}  // namespace

void balance_braces(std::vector<Token>& tokens, Storage& storage, support::Diagnostics& diagnostics) {
  int64_t depth = 0;
  int64_t least_depth = 0;
  for (const Token& token : tokens) {
    if (token.is("}")) least_depth = std::min(least_depth, --depth);
    // A function's own braces are not a nested statement.
    if (token.is("{")) check_nesting(depth++, "braces", token.range(), diagnostics);
  }
  if (depth != 0 || least_depth < 0) tokens = BraceBalancer(depth, storage, diagnostics).balance(tokens);
}

std::vector<uint32_t> pair_brackets(const std::vector<Token>& tokens, support::Diagnostics& diagnostics) {
  std::vector<uint32_t> partners(tokens.size(), kNoPartner);
  std::vector<uint32_t> open;
  int64_t braces = 0;
  const auto innermost_is = [&](std::string_view text) { return !open.empty() && tokens[open.back()].is(text); };
  const auto in_for_header = [&] { return open.back() > 0 && tokens[open.back() - 1].is("for"); };
  const auto close = [&](uint32_t at) {
    partners[partners[at] = open.back()] = at;
    open.pop_back();
  };

  for (uint32_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.kind != Token::Kind::Punctuator) continue;
    if (token.is("(") || token.is("[") || token.is("{")) {
      open.push_back(at);
      braces += token.is("{") ? 1 : 0;
      check_nesting(static_cast<int64_t>(open.size()) - braces, "brackets", token.range(), diagnostics);
      check_nesting(braces - 1, "braces", token.range(), diagnostics);
    } else if (token.is("}")) {
      while (!innermost_is("{")) open.pop_back();
      close(at);
      --braces;
    } else if (token.is(";")) {
      while (!open.empty() && !innermost_is("{") && !in_for_header()) open.pop_back();
    } else if (token.is(")")) {
      while (innermost_is("[")) open.pop_back();
      if (innermost_is("(")) close(at);
    } else if (token.is("]") && innermost_is("[")) {
      close(at);
    }
  }
  return partners;
}

}  // namespace tilec::syntax
