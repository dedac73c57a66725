#pragma once
#include <functional>
#include <span>

#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// Evaluates the expanded tokens of an `#if` or `#elif` (C17 6.10.1); false after reporting an error.
/// `is_defined` is asked about every name in the condition.
bool evaluate_condition(std::span<const Token> tokens, const Token& directive,
                        const std::function<bool(const Token&)>& is_defined, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
