#pragma once
#include <cstdint>
#include <vector>

#include "frontend/syntax/ast.h"
#include "frontend/syntax/scopes.h"
#include "frontend/syntax/span.h"
#include "frontend/syntax/storage.h"
#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// Hands the preprocessed tokens to the parser. It holds them all, so that errors can be judged by what stands on
/// either side, and parsing can go on from anywhere.
class TokenFeed {
 public:
  /// `tokens` ends with `End`.
  TokenFeed(std::vector<Token> tokens, Scopes& scopes, Storage& storage, support::Diagnostics& diagnostics);

  /// The parser's number for the next token.
  int next(Span& span);
  uint32_t position() const { return position_; }
  void move_to(uint32_t position);
  /// Makes the next token a `;` that is not in the source.
  void insert_semicolon() { inserts_semicolon_ = true; }
  void mark_reported(uint32_t at) { tokens_[at].reported = true; }

  /// Before the first token and after the last, `End`.
  const Token& operator[](uint32_t at) const { return at < tokens_.size() ? tokens_[at] : tokens_.back(); }
  /// `kNoPartner` unless the token is a bracket that has one.
  uint32_t partner(uint32_t at) const;
  /// Whether the token is on a later line than the one before it, as the user sees them.
  bool starts_line(uint32_t at) const;
  /// A keyword or a name that only a declaration can start with.
  bool starts_declaration(uint32_t at) const;

  SourceRange range(Span span) const;
  Name name(Span span) const { return {tokens_[span.begin].text, tokens_[span.begin].range()}; }
  Scopes& scopes() const { return scopes_; }

 private:
  void drop_misplaced_unroll_hints();
  bool drops_foreign_specifier(uint32_t at);
  bool starts_statement(uint32_t at) const;
  bool reads_as_type(uint32_t at) const;

  std::vector<Token> tokens_;
  std::vector<uint32_t> partners_;
  Scopes& scopes_;
  support::Diagnostics& diagnostics_;
  uint32_t position_ = 0;
  /// A name has been given out, but not yet whether it is a type.
  bool owes_meaning_ = false;
  bool inserts_semicolon_ = false;
};

}  // namespace tilec::syntax
