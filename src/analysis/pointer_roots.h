#pragma once
#include <unordered_map>
#include <vector>

#include "ir/function.h"

namespace tilec::analysis {

/// Where a pointer may have come from.
struct Roots {
  /// Positions in Function::parameters, ascending.
  std::vector<int> parameters;
  /// It may also have been loaded, or made from an integer, and so point anywhere.
  bool is_unknown = false;

  friend bool operator==(const Roots&, const Roots&) = default;
};

/// The kernel parameters that each pointer in a kernel's body may derive from. A value made after the analysis is
/// unknown. The function must outlive this.
class PointerRoots {
 public:
  explicit PointerRoots(const ir::Function& function);

  const Roots& roots(const ir::Value* pointer) const;

  /// Whether a write through one may touch memory that is reached through the other.
  bool may_alias(const ir::Value* a, const ir::Value* b) const;

  /// Whether nothing writes what it points to while the kernel runs: each root is restrict and read-only, or a table.
  bool is_invariant(const ir::Value* pointer) const;

 private:
  const ir::Function* function_;
  std::unordered_map<const ir::Value*, Roots> roots_;
  Roots unknown_{.is_unknown = true};
};

}  // namespace tilec::analysis
