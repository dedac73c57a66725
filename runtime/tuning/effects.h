#pragma once
#include <vector>

#include "ir/function.h"

namespace tilec::tuning {

/// Which memory a kernel may touch in one way.
struct Reach {
  /// By parameter.
  std::vector<bool> parameters;
  /// Through a pointer that it loaded or made from an integer. Every parameter then counts too.
  bool is_indirect = false;
};

struct Effects {
  Reach reads;
  Reach writes;
  bool has_asserts = false;
  /// Whether it has values of a type narrower than `float`, or a `dot` that may round its inputs.
  bool rounds_coarsely = false;
};

/// It recurses on the IR's nesting.
Effects effects_of(const ir::Function& function);

}  // namespace tilec::tuning
