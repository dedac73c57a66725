#pragma once
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "frontend/syntax/ast.h"
#include "support/source.h"

namespace tilec::syntax {

/// Owns all that a tree points to. Deques keep their elements in place as they grow.
struct Storage {
  support::Sources sources;
  std::deque<std::string> texts;
  std::deque<Expression> expressions;
  std::deque<Statement> statements;
  std::deque<Declaration> declarations;
  std::deque<Function> functions;
  std::deque<StructDefinition> structs;
  std::deque<TypeName> types;

  std::string_view keep(std::string text) { return texts.emplace_back(std::move(text)); }
};

}  // namespace tilec::syntax
