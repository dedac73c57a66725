#pragma once
#include <string>
#include <variant>

#include "frontend/syntax/ast.h"
#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// The value of a `Number` or `Character` token; `Invalid` after reporting what is wrong with it.
std::variant<Invalid, IntegerLiteral, FloatLiteral> read_literal(const Token& token, support::Diagnostics& diagnostics);

/// The bytes between the quotes of a `String` or `Character` token, with escapes decoded.
std::string read_quoted(const Token& token, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
