#pragma once
#include <cstdint>

/// The language's limits. Past one, the compiler stops with an error that names it and gives its number.
namespace tilec::support {

/// Of the source file and every inclusion together.
inline constexpr int64_t kMaxSourceBytes = 16 << 20;
/// After preprocessing; the tokens of macro arguments count too.
inline constexpr int64_t kMaxTokens = 4'000'000;
/// Of brackets, statements, includes, macro expansions and calls, each by itself.
inline constexpr int kMaxNesting = 256;
inline constexpr int kMaxRank = 8;
inline constexpr int64_t kMaxTileElements = 1 << 20;
inline constexpr int64_t kMaxElementsPerThread = 1024;
/// After inlining and unrolling; each unrolled iteration and inlined call counts as one.
inline constexpr int64_t kMaxOperations = 1'000'000;
inline constexpr int64_t kMaxConstantBytes = 64 << 10;
inline constexpr int kMaxErrors = 100;

}  // namespace tilec::support
