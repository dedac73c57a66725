#pragma once
#include <optional>
#include <string_view>

#include "ir/operation.h"
#include "ir/verifier.h"

namespace tilec::ir {

/// The rule of operations.def that one operation's operands, results, attributes or regions' signatures break, if
/// any. Each of its values must exist and have a valid type.
std::optional<std::string_view> broken_type_rule(const Op& op, Dialect dialect);

}  // namespace tilec::ir
