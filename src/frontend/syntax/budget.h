#pragma once
#include <cstdint>
#include <string_view>

#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// Holds preprocessing to the language's limits, and so to bounded time and memory. Past one, it reports and halts.
class Budget {
 public:
  explicit Budget(support::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// A file read for the first time.
  void spend_source(uint64_t bytes, support::SourceRange place);
  /// A file included again. Header guards make that common and cheap, so the allowance is larger.
  void spend_rereading(uint64_t bytes, support::SourceRange place);
  /// The text of a token that a macro builds.
  void spend_building(uint64_t bytes, support::SourceRange place);
  /// A token of the result, or of a macro's argument.
  void spend_token(const Token& token);
  /// A token that is handled on the way. It may leave no trace, as when a macro expands to nothing.
  void spend_work(const Token& token);

 private:
  [[noreturn]] void halt_at_source_limit(support::SourceRange place);
  [[noreturn]] void halt_at_token_limit(const Token& token);

  support::Diagnostics& diagnostics_;
  uint64_t source_bytes_ = 0;
  uint64_t reread_bytes_ = 0;
  uint64_t built_bytes_ = 0;
  int64_t tokens_ = 0;
  int64_t work_ = 0;
};

/// Reports and halts if `depth` is past the limit. `what` is a plural, such as "brackets".
void check_nesting(int64_t depth, std::string_view what, support::SourceRange place, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
