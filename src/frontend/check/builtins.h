#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "frontend/check/builder.h"

/// The built-in functions that the library cannot write. Adding one is a row in one of these tables.
namespace tilec::check {

class Checker;
struct Builtin;

struct BuiltinCall {
  Checker& checker;
  Builder& build;
  const Builtin& builtin;
  /// As called: `expf` for the row `exp`.
  std::string_view name;
  /// As many as the row allows, and none an error.
  Nodes arguments;
  SourceRange range;

  /// Null for one that is left out.
  Node optional(std::size_t index) const { return index < arguments.size() ? arguments[index] : nullptr; }
  /// Reports that `argument` is not what the function takes.
  Node wrong(Node argument, std::string_view wanted) const;
  template <typename T>
  T variant() const;
};

inline constexpr std::size_t kAnyCount = SIZE_MAX;
inline constexpr std::size_t kNoArgument = SIZE_MAX;

struct Builtin {
  std::string_view name;
  std::size_t least_arguments;
  std::size_t most_arguments;
  Node (*check)(const BuiltinCall&);
  /// Tells apart the rows that share a `check`.
  int variant = 0;
  /// From this argument on, `check` itself deals with functions and strings.
  std::size_t first_unchecked = kNoArgument;
};

template <typename T>
T BuiltinCall::variant() const {
  return static_cast<T>(builtin.variant);
}

std::span<const Builtin> elementwise_builtins();
std::span<const Builtin> math_builtins();
std::span<const Builtin> shape_builtins();
std::span<const Builtin> collective_builtins();
std::span<const Builtin> program_builtins();

/// Null if there is none.
const Builtin* find_builtin(std::string_view name);
void list_builtins(std::vector<std::string_view>& names);

/// The one IR operation that is this built-in on two elements of `type`, with the result converted back.
std::optional<ir::Opcode> single_operation(const Builtin& builtin, const Type& type);

/// `printf`, which has a file of its own.
Node check_printf(const BuiltinCall& call);

}  // namespace tilec::check
