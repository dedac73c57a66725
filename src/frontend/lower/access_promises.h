#pragma once
#include <span>

#include "frontend/typed/reporter.h"
#include "frontend/typed/tree.h"
#include "ir/function.h"

namespace tilec::lower {

struct Access {
  const ir::Value* pointer = nullptr;
  /// What `pointer` was written as.
  const typed::Expression* source = nullptr;
  bool is_write = false;
  support::SourceRange range;
};

/// Traces each access back to the parameters that its address may come from. Where that breaks a `read_only` or
/// `write_only`, warns and drops the promise. A store that may reach a `__constant__` table is an error.
/// A promise on any other variable only gets the warning, for an access written with that variable.
void check_access_promises(ir::Function& function, std::span<const Access> accesses, typed::Reporter& reporter);

}  // namespace tilec::lower
