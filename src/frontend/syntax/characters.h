#pragma once
#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// Whether the token is a character that may stand nowhere in a program, not even in a macro that is never used.
bool is_forbidden_character(const Token& token);

/// Names such a character, and what to write if it looks like an ASCII one. Halts on a NUL: the file is not text.
void report_forbidden_character(const Token& token, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
