#pragma once
#include <string>

#include "ir/function.h"

namespace tilec::ir {

/// The number on the first line of IR text.
constexpr int kTextVersion = 1;

/// The text form that docs/ir.md describes. It holds everything, and `read_module` gives it back. IR that does not
/// verify prints too, so that it can be looked at.
std::string print(const Module& module);
/// The text of a module with this one function.
std::string print(const Function& function);

}  // namespace tilec::ir
