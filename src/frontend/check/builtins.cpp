#include "frontend/check/builtins.h"

#include <algorithm>
#include <array>

namespace tilec::check {

namespace {

std::array<std::span<const Builtin>, 5> tables() {
  return {elementwise_builtins(), math_builtins(), shape_builtins(), collective_builtins(), program_builtins()};
}

const Builtin* find_in(std::span<const Builtin> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Builtin::name);
  return found != table.end() ? &*found : nullptr;
}

}  // namespace

Node BuiltinCall::wrong(Node argument, std::string_view wanted) const {
  return build.fail(typed::kWrongArgument, argument->range, name, wanted, describe(argument));
}

const Builtin* find_builtin(std::string_view name) {
  for (const std::span<const Builtin> table : tables()) {
    if (const Builtin* builtin = find_in(table, name)) return builtin;
  }
  // Triton-C made one for each shape, and put the shape in the name.
  if (name.starts_with("atomic_add_float_") || name.starts_with("atomic_add_half_")) return find_builtin("atomic_add");
  return name.ends_with('f') ? find_in(math_builtins(), name.substr(0, name.size() - 1)) : nullptr;
}

void list_builtins(std::vector<std::string_view>& names) {
  for (const std::span<const Builtin> table : tables()) {
    for (const Builtin& builtin : table) names.push_back(builtin.name);
  }
}

}  // namespace tilec::check
