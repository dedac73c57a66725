#pragma once
#include <string_view>
#include <unordered_set>

#include "frontend/syntax/ast.h"

namespace tilec::check {

struct UsedNames {
  /// Those that refer to something outside the declaration.
  std::unordered_set<std::string_view> outer;
  /// What the rest refer to.
  std::unordered_set<const syntax::Declarator*> inner;
};

/// The names in a file-scope declaration, resolved by scope alone.
UsedNames collect_names(const syntax::Statement& declaration);

}  // namespace tilec::check
