#pragma once
#include <cstdint>

#include "frontend/syntax/ast.h"
#include "frontend/syntax/span.h"
#include "frontend/syntax/syntax_error.h"
#include "frontend/syntax/token_feed.h"
#include "frontend/syntax/tree_builder.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// Goes on after a syntax error. The parser notes the error, unwinds to the innermost `error` rule, and calls the
/// `skip_` function of that rule with the first token that it gave up. That reports the error, moves the feed past the
/// broken text, by its brackets rather than to the first `;`, and gives the node that stands for it.
class Recovery {
 public:
  Recovery(TokenFeed& feed, TreeBuilder& tree, support::Diagnostics& diagnostics)
      : feed_(feed), tree_(tree), diagnostics_(diagnostics) {}

  void note_error(uint32_t at, Expected expected);

  const Statement* skip_file_item(uint32_t start);
  const Statement* skip_statement(uint32_t start);
  Declaration skip_member(uint32_t start);
  /// `open` is the `(` of a condition, a `for` or a parameter list.
  Invalid skip_parentheses(uint32_t open);

  /// Supplies the `;` that is often forgotten after a struct, which would else take the next line for its declarators.
  void after_struct();

 private:
  void report(SyntaxError::Place place, uint32_t start);
  Span skip_item(SyntaxError::Place place, uint32_t start);
  uint32_t end_of_item(uint32_t start) const;
  uint32_t end_of_parentheses(uint32_t open) const;
  bool is_inside_brackets(uint32_t semicolon) const;
  bool starts_item(uint32_t at) const;
  void declare_lost_names(Span span);
  Invalid invalid(Span span) const;

  TokenFeed& feed_;
  TreeBuilder& tree_;
  support::Diagnostics& diagnostics_;
  SyntaxError error_{};
  /// A place to go on from that was a guess: an error right there only shows that the guess was wrong.
  uint32_t guessed_ = UINT32_MAX;
};

}  // namespace tilec::syntax
