#pragma once
#include <span>
#include <string_view>
#include <vector>

#include "ir/opcode.h"

namespace tilec::ir {

/// One attribute, as operations.def declares it.
struct AttributeSpec {
  std::string_view name;
  /// The words for the values 0, 1, …; empty if it is a number.
  std::vector<std::string_view> words;
  /// Whether it takes all the remaining integers.
  bool is_list = false;
};

std::span<const AttributeSpec> attribute_specs(Opcode opcode);

}  // namespace tilec::ir
