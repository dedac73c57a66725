#pragma once
#include <span>

#include "analysis/integer_facts.h"
#include "ir/operation.h"

namespace tilec::analysis {

/// The settled facts of an operation's operands, in order.
using OperandFacts = std::span<const Facts* const>;

/// The facts of an elementwise operation's result, settled. Where a divisor is 0, or the least value is divided by
/// -1, they describe one of the values that the operation may give.
Facts elementwise_facts(const ir::Op& op, OperandFacts operands);

/// The same for the first result of any other operation that has no region.
Facts special_facts(const ir::Op& op, OperandFacts operands);

/// Knows only that equal operands give equal results. Not yet settled.
Facts constancy_facts(const ir::Type& type, OperandFacts operands);

}  // namespace tilec::analysis
