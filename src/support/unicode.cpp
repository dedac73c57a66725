#include "support/unicode.h"

#include <array>
#include <bit>

namespace tilec::support {
namespace {

/// The first code that needs each number of bytes.
constexpr std::array<char32_t, 5> kFirstCode = {0, 0, 0x80, 0x800, 0x10000};

/// C0 and C1 controls, and the marks that reorder the text around them.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::optional<Character> first_character(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;
  char32_t code = lead & (0x7F >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!is_continuation_byte(byte)) return std::nullopt;
    code = code << 6 | (byte & 0x3F);
  }
  if (code < kFirstCode[bytes] || !is_scalar_value(code)) return std::nullopt;
  return Character{code, bytes};
}

void append_utf8(std::string& text, char32_t code) {
  if (!is_scalar_value(code)) code = kReplacementCharacter;
  int bytes = 4;
  while (code < kFirstCode[bytes]) --bytes;
  const unsigned lead_marks = bytes == 1 ? 0 : 0xFF00 >> bytes;
  text += static_cast<char>(lead_marks | code >> 6 * (bytes - 1));
  for (int rest = bytes - 2; rest >= 0; --rest) text += static_cast<char>(0x80 | (code >> 6 * rest & 0x3F));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::optional<Character> character = first_character(text);
    const size_t bytes = character ? character->bytes : 1;
    if (character && !is_control(character->code)) {
      result += text.substr(0, bytes);
    } else {
      result += text[0] == '\t' || text[0] == '\f' || text[0] == '\n' ? ' ' : '?';
    }
    text.remove_prefix(bytes);
  }
  return result;
}

}  // namespace tilec::support
