#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::support {

/// What a conversion takes: `d i u o x X c p` an integer, and `f F e E g G a A` a double.
enum class PrintArgument : std::uint8_t { Integer, Floating };

/// What each conversion of a `print` operation's text takes. Nothing if the text is not a C format made of those
/// conversions and `%%`, with flags, width and precision but no length modifier or `*`.
std::optional<std::vector<PrintArgument>> print_arguments(std::string_view format);

/// What a `print` operation writes for one element. Each word is an extended integer or the bits of a double.
/// Widths and precisions stop at 4096. The format must be valid, with one word for each conversion.
std::string format_print(std::string_view format, std::span<const std::uint64_t> words);

}  // namespace tilec::support
