#pragma once
#include "frontend/syntax/ast.h"

namespace tilec::syntax {

/// The value for a node's `height`, from those of its children.
///
/// In an expression, an operand in brackets adds nothing, since brackets have a limit of their own, and neither does
/// one of a flat chain. In a statement, a body's braces add nothing to the `if` or loop that they belong to.
int height_of(const Expression& expression);
int height_of(const Statement& statement);

}  // namespace tilec::syntax
