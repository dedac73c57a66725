#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tilec::support {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

inline bool is_continuation_byte(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// Not a surrogate, and not past Unicode's last code.
inline bool is_scalar_value(char32_t code) { return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF); }

struct Character {
  char32_t code;
  size_t bytes;
};

/// The character that `text` starts with, if that is well-formed UTF-8.
std::optional<Character> first_character(std::string_view text);

/// A surrogate, or a number past Unicode's last, is written as the replacement character.
void append_utf8(std::string& text, char32_t code);

/// Safe to show on a terminal: control characters and stray bytes become `?`, tabs become spaces.
std::string printable(std::string_view text);

}  // namespace tilec::support
