#pragma once
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/syntax/budget.h"
#include "frontend/syntax/macro.h"
#include "frontend/syntax/storage.h"
#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// The macros in force, and their replacement (C17 6.10.3).
///
/// A replacement is pushed on a stack and read in place of the file, which rescans it. A macro is active, and so not
/// replaced again, until the reader has gone past its replacement's last token.
class Expander {
 public:
  /// `read_file` gives the next token that is not part of a directive. It may call back, to run directives.
  Expander(std::function<Token()> read_file, Storage& storage, Budget& budget, support::Diagnostics& diagnostics);

  /// `line` starts with the macro's name.
  void define(std::span<const Token> line);
  void undefine(const Token& name);
  bool is_defined(std::string_view name) const;

  /// The next token of the file, with macros replaced.
  Token next();
  /// Replaces macros in these tokens alone.
  std::vector<Token> expand(std::vector<Token> tokens);
  /// The same, but leaves alone the name after `defined`.
  std::vector<Token> expand_condition(std::vector<Token> tokens);

 private:
  struct Replacement {
    std::vector<Token> tokens;
    /// Null for the tokens given to `expand`, past which nothing is read.
    Macro* macro = nullptr;
    size_t at = 0;
  };
  struct Argument {
    std::vector<Token> written;
    std::optional<std::vector<Token>> expanded;
  };

  bool may_change(const Token& name);
  Macro* find(const Token& token) const;
  void push(Replacement replacement, const Token& cause);
  void pop_finished();
  Token read();
  bool next_is_parenthesis();
  void protect_operand_of_defined();
  Token place_macro(const Token& name);

  /// Sets `last` to the token that ends the call. Gives nothing after reporting an error.
  std::optional<std::vector<Argument>> read_arguments(const Macro& macro, const Token& name, Token& last);
  bool check_count(const Macro& macro, std::vector<Argument>& arguments, support::SourceRange use);
  std::span<const Token> expanded(Argument& argument);
  std::vector<Token> substitute(const Macro& macro, std::vector<Argument>& arguments, uint32_t expansion);
  Token stringize(std::span<const Token> tokens, const Token& place);
  Token paste(const Token& left, const Token& right, const Token& place);
  std::optional<Token> make_token(std::string text, const Token& place);

  std::function<Token()> read_file_;
  Storage& storage_;
  Budget& budget_;
  support::Diagnostics& diagnostics_;
  /// A definition outlives its `#undef`, which may stand among the macro's own arguments.
  std::deque<Macro> definitions_;
  std::unordered_map<std::string_view, Macro*> macros_;
  std::vector<Replacement> replacements_;
  std::optional<Token> file_lookahead_;
  bool in_condition_ = false;
};

/// The tokens as they were written, with one space wherever there was any.
std::string spell(std::span<const Token> tokens);

}  // namespace tilec::syntax
