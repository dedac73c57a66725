#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tilec/argument.h"
#include "tilec/scalar.h"

namespace tilec::tool {

/// `42`, `-0x2a`, `true`, or a whole number written as `1e6`: a Signed or Unsigned argument.
std::optional<Argument> parse_integer(std::string_view text);
/// The same, if a `long` holds it.
std::optional<std::int64_t> parse_long(std::string_view text);

/// A value for a floating parameter of this type. Nothing for a finite number too large for a double.
std::optional<Argument> parse_floating(std::string_view text, ScalarType type);

/// `12.5 us`, `1.2 ms` or `3 s`.
std::string format_time(double microseconds);

}  // namespace tilec::tool
