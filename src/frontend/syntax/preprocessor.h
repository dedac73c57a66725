#pragma once
#include <span>
#include <string_view>
#include <vector>

#include "frontend/syntax/ast.h"
#include "frontend/syntax/budget.h"
#include "frontend/syntax/includes.h"
#include "frontend/syntax/parse.h"
#include "frontend/syntax/storage.h"
#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// The name of the file in which a `MacroDefinition` is said to be.
inline constexpr std::string_view kCommandLine = "<command line>";

struct Preprocessed {
  /// The last is `End`, which is marked as reported if an open comment took the end of a file.
  std::vector<Token> tokens;
  /// See `Tree::undefined_in_conditions`.
  std::vector<Name> undefined_in_conditions;
};

/// C's preprocessor, run over `file` with `macros` defined.
Preprocessed preprocess(const support::Sources::File& file, std::span<const MacroDefinition> macros, Includes& includes,
                        Storage& storage, Budget& budget, support::Diagnostics& diagnostics);

}  // namespace tilec::syntax
