#pragma once
#include <cstdint>
#include <span>

#include "ir/function.h"

namespace tilec::transform {

/// What a launch saw of an integer argument or, for MultipleOf16, of an address.
enum class ArgumentFact : std::uint8_t { None, One, MultipleOf16 };

/// Makes the kernel right only for arguments with these facts, one for each of its leading parameters. The parameter
/// list and the grid stay; `Parameter::multiple` grows. Follow it with `simplify`.
void specialize(ir::Function& function, std::span<const ArgumentFact> facts);

}  // namespace tilec::transform
