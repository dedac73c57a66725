#include "frontend/syntax/budget.h"

#include <algorithm>

#include "frontend/syntax/diagnostics.h"
#include "support/limits.h"

namespace tilec::syntax {
namespace {

constexpr uint64_t kMaxRereadBytes = 8 * support::kMaxSourceBytes;
/// Including even an empty file takes time.
constexpr uint64_t kLeastInclusionBytes = 256;
constexpr int64_t kMaxWork = 4 * support::kMaxTokens;
/// Hashing and comparing a long token takes as long as handling several short ones.
constexpr int64_t kBytesPerWork = 32;

}  // namespace

void Budget::spend_source(uint64_t bytes, support::SourceRange place) {
  source_bytes_ += bytes;
  if (source_bytes_ > support::kMaxSourceBytes) halt_at_source_limit(place);
}

void Budget::spend_rereading(uint64_t bytes, support::SourceRange place) {
  reread_bytes_ += std::max(bytes, kLeastInclusionBytes);
  if (reread_bytes_ > kMaxRereadBytes) halt_at_source_limit(place);
}

void Budget::spend_building(uint64_t bytes, support::SourceRange place) {
  built_bytes_ += bytes;
  if (built_bytes_ > support::kMaxSourceBytes) halt_at_source_limit(place);
}

void Budget::spend_token(const Token& token) {
  if (++tokens_ > support::kMaxTokens) halt_at_token_limit(token);
}

void Budget::spend_work(const Token& token) {
  work_ += 1 + static_cast<int64_t>(token.text.size()) / kBytesPerWork;
  if (work_ > kMaxWork) halt_at_token_limit(token);
}

void Budget::halt_at_source_limit(support::SourceRange place) {
  diagnostics_.report(diagnostic::kSourceTooLarge, place, support::kMaxSourceBytes >> 20).halt();
}

void Budget::halt_at_token_limit(const Token& token) {
  const support::SourceRange place = diagnostics_.sources().outside_macros(token.range());
  diagnostics_.report(diagnostic::kTooManyTokens, place, support::kMaxTokens / 1'000'000).halt();
}

void check_nesting(int64_t depth, std::string_view what, support::SourceRange place,
                   support::Diagnostics& diagnostics) {
  if (depth <= support::kMaxNesting) return;
  diagnostics.report(diagnostic::kNestingTooDeep, place, what, support::kMaxNesting).halt();
}

}  // namespace tilec::syntax
