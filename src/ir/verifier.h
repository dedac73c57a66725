#pragma once
#include <cstdint>
#include <optional>
#include <string>

#include "ir/function.h"

namespace tilec::ir {

enum class Dialect : std::uint8_t {
  /// What the front end emits and users' files may hold.
  Stable,
  /// Also the operations, attributes and layouts that passes add.
  Internal,
};

/// A broken rule.
struct Violation {
  /// Null if it is the function's own.
  const Op* op = nullptr;
  std::string message;
};

/// The first rule of operations.def or function.h that `function` breaks, if any.
std::optional<Violation> find_violation(const Function& function, Dialect dialect);

/// For IR that tilec made: a violation is a bug, and throws support::InternalError.
void verify(const Function& function, Dialect dialect = Dialect::Internal);

}  // namespace tilec::ir
