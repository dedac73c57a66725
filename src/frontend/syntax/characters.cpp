#include "frontend/syntax/characters.h"

#include <cstdint>
#include <optional>
#include <string_view>

#include "frontend/syntax/diagnostics.h"
#include "support/unicode.h"

namespace tilec::syntax {
namespace {

/// What web pages, PDFs and input methods put in place of ASCII.
struct LookAlike {
  char32_t first;
  char32_t last;
  std::string_view name;
  std::string_view replacement;
};

constexpr LookAlike kLookAlikes[] = {
    {0x00D7, 0x00D7, "a multiplication sign", "'*'"},
    {0x00F7, 0x00F7, "a division sign", "'/'"},
    {0x037E, 0x037E, "a Greek question mark", "';'"},
    {0x2000, 0x200A, "a typographic space", "a plain space"},
    {0x2010, 0x2015, "a dash", "'-'"},
    {0x2018, 0x2019, "a curly quote", "'"},
    {0x201C, 0x201E, "a curly quote", "'\"'"},
    {0x2026, 0x2026, "an ellipsis", "'...'"},
    {0x202F, 0x202F, "a narrow space", "a plain space"},
    {0x2212, 0x2212, "a minus sign", "'-'"},
    {0x2217, 0x2217, "an asterisk operator", "'*'"},
    {0x2260, 0x2260, "a not-equal sign", "'!='"},
    {0x2264, 0x2264, "a less-or-equal sign", "'<='"},
    {0x2265, 0x2265, "a greater-or-equal sign", "'>='"},
    {0x3000, 0x3000, "an ideographic space", "a plain space"},
    {0xFF01, 0xFF5E, "a full-width form", "its ASCII form"},
};

bool is_invisible(char32_t code) {
  return code == 0x00AD || (code >= 0x200B && code <= 0x200F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2060 && code <= 0x2069) || code == 0xFEFF;
}

}  // namespace

bool is_forbidden_character(const Token& token) {
  if (token.kind != Token::Kind::Stray) return false;
  const auto byte = static_cast<unsigned char>(token.text[0]);
  return byte < ' ' || byte > '~';
}

void report_forbidden_character(const Token& token, support::Diagnostics& diagnostics) {
  const std::optional<support::Character> character = support::first_character(token.text);
  if (!character) {
    diagnostics.report(diagnostic::kNotUtf8, token.range(), static_cast<unsigned char>(token.text[0]));
    return;
  }
  const uint32_t code = character->code;
  if (code == 0) diagnostics.report(diagnostic::kBinaryFile, token.range()).halt();
  if (code < 0xA0) {
    diagnostics.report(diagnostic::kControlCharacter, token.range(), code);
    return;
  }
  auto report = diagnostics.report(diagnostic::kNonAscii, token.range(), token.text, code);
  if (is_invisible(code)) report.note(diagnostic::kInvisible);
  for (const LookAlike& entry : kLookAlikes) {
    if (code >= entry.first && code <= entry.last) report.note(diagnostic::kLookAlike, entry.name, entry.replacement);
  }
}

}  // namespace tilec::syntax
