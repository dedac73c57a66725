#pragma once
#include <cstdint>
#include <optional>

#include "frontend/typed/types.h"
#include "ir/opcode.h"

/// Arithmetic on constants, which are held as Expression::bits describes. It gives what a running kernel would.
namespace tilec::typed {

double real_of(std::uint64_t bits);
std::uint64_t bits_of(double real);

/// Between arithmetic types.
std::uint64_t convert_constant(std::uint64_t bits, const Type& from, const Type& to);

/// Whether converting loses nothing.
bool holds_exactly(std::uint64_t bits, const Type& from, const Type& to);

/// The `bits` attribute of the IR's `constant`.
std::uint64_t encode_constant(std::uint64_t bits, const Type& type);

/// `opcode` on operands of `type`; one that takes a single operand ignores `b`. Gives nothing for an opcode that makes
/// no constants. The caller has ruled out the divisions and shifts that have no result.
std::optional<std::uint64_t> fold(ir::Opcode opcode, const Type& type, std::uint64_t a, std::uint64_t b);

/// The least and greatest values of an integer type.
std::uint64_t least_of(const Type& type);
std::uint64_t greatest_of(const Type& type);

}  // namespace tilec::typed
