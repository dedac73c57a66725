#pragma once
#include <cstdint>
#include <optional>
#include <span>

#include "ir/operation.h"

namespace tilec::transform {

/// The bits of an elementwise operation's result, given its operands' bits zero-extended; those above the result's
/// width are arbitrary. Nothing for floating arithmetic, and where the result is unspecified.
std::optional<std::uint64_t> fold_constants(const ir::Op& op, std::span<const std::uint64_t> operands);

}  // namespace tilec::transform
