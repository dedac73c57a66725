#pragma once
// How IR text spells names, strings and constants.
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/function.h"

namespace tilec::ir {

/// As in C.
bool is_identifier(std::string_view text);

/// In double quotes, with `\n`, `\"`, `\\`, and `\xHH` for each other byte that is not printable ASCII.
std::string quote(std::string_view text);
/// Nothing if an escape is malformed. `quoted` starts and ends with a double quote.
std::optional<std::string> unquote(std::string_view quoted);

/// Decimal, or `0x` and up to 64 bits; either may follow a minus sign.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// `true`, `-3`, `0.5`, `inf`. Nothing if no literal reads back as these bits, as for a NaN.
std::optional<std::string> spell_constant(Element element, std::uint64_t bits);
/// The bits of a literal. An integer must fit as signed or as unsigned.
std::optional<std::uint64_t> parse_constant(Element element, std::string_view text);

/// An element type's name, with `u` for the `i` of an unsigned integer.
std::string spell_host_scalar(HostScalar scalar);
std::optional<HostScalar> parse_host_scalar(std::string_view text);
std::optional<Element> parse_element(std::string_view text);

}  // namespace tilec::ir
