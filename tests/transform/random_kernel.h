#pragma once
#include <cstdint>
#include <vector>

#include "ir/function.h"
#include "tests/transform/interpreted.h"

namespace tilec::tests {

/// A kernel of random operations whose results are all specified, with arguments for it.
struct RandomKernel {
  explicit RandomKernel(unsigned seed);

  /// What a variant of `function` writes.
  Words run(const ir::Function& variant) const;

  ir::Function function;
  Words input;
  Words scalars;
  /// The output holds these one after another, row by row, each element extended to a word.
  ir::Values stored;
};

}  // namespace tilec::tests
