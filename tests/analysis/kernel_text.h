#pragma once
#include <string>
#include <string_view>

#include "ir/reader.h"
#include "support/error.h"

namespace tilec::tests {

/// A kernel from the text between its braces.
inline ir::Function read_kernel(std::string_view text) {
  return ir::read_function("tir 1\nkernel k {\n" + std::string(text) + "\n}\n");
}

/// The last result with this name.
inline ir::Value* named(const ir::Function& function, std::string_view name) {
  ir::Value* found = nullptr;
  ir::walk(function.body, [&](const ir::Op& op) {
    for (const auto& result : op.results) found = result->name == name ? result.get() : found;
  });
  support::require(found != nullptr, "no value has that name");
  return found;
}

}  // namespace tilec::tests
