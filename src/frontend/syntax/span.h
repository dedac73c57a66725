#pragma once
#include <cstdint>

namespace tilec::syntax {

/// The tokens numbered from `begin` up to, but not including, `end`: the parser's kind of location.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
};

}  // namespace tilec::syntax
