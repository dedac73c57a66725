#pragma once
#include <array>

#include "ir/opcode.h"

namespace tilec::ir {

/// How a `for` compares its counter with its limit.
struct LoopComparison {
  Opcode opcode;
  /// It takes the limit first.
  bool is_reversed;
};

constexpr LoopComparison comparison_of(LoopTest test) {
  // In the order of LoopTest.
  constexpr std::array<LoopComparison, 9> kComparisons = {{{Opcode::Slt, false},
                                                           {Opcode::Sle, false},
                                                           {Opcode::Slt, true},
                                                           {Opcode::Sle, true},
                                                           {Opcode::Ult, false},
                                                           {Opcode::Ule, false},
                                                           {Opcode::Ult, true},
                                                           {Opcode::Ule, true},
                                                           {Opcode::Ne, false}}};
  return kComparisons[static_cast<int>(test)];
}

}  // namespace tilec::ir
