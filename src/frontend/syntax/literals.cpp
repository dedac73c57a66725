#include "frontend/syntax/literals.h"

#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "frontend/syntax/diagnostics.h"
#include "support/unicode.h"

namespace tilec::syntax {
namespace {

using Literal = std::variant<Invalid, IntegerLiteral, FloatLiteral>;

Literal bad_number(const Token& token, support::Diagnostics& diagnostics) {
  auto report = diagnostics.report(diagnostic::kBadNumber, token.range(), token.text);
  if (token.text.find("..") != std::string_view::npos) {
    report.note(diagnostic::kAdvice, "a range has three periods, as in '0 ... 16'");
  } else if (token.text.ends_with('h') || token.text.ends_with("f16")) {
    report.note(diagnostic::kAdvice, "a floating literal with no suffix takes the type that it meets, 'half' too");
  } else if (token.text.ends_with('f') && token.text.find_first_not_of("0123456789") == token.text.size() - 1) {
    report.note(diagnostic::kDidYouMean, std::string(token.text).insert(token.text.size() - 1, ".0"));
  }
  return Invalid{};
}

bool has_prefix(std::string_view text, char letter) {
  return text.size() > 1 && text[0] == '0' && (text[1] | 0x20) == letter;
}

struct IntegerSuffix {
  bool is_unsigned = false;
  bool is_long = false;
};

std::optional<IntegerSuffix> integer_suffix(std::string_view text) {
  IntegerSuffix suffix{.is_unsigned = true};
  if (text.starts_with('u') || text.starts_with('U')) {
    text.remove_prefix(1);
  } else if (text.ends_with('u') || text.ends_with('U')) {
    text.remove_suffix(1);
  } else {
    suffix.is_unsigned = false;
  }
  suffix.is_long = text == "l" || text == "L" || text == "ll" || text == "LL";
  return suffix.is_long || text.empty() ? std::optional(suffix) : std::nullopt;
}

Literal read_integer(const Token& token, support::Diagnostics& diagnostics) {
  std::string_view text = token.text;
  int base = text[0] == '0' ? 8 : 10;
  if (has_prefix(text, 'x') || has_prefix(text, 'b')) {
    base = has_prefix(text, 'x') ? 16 : 2;
    text.remove_prefix(2);
  }
  uint64_t value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  text.remove_prefix(rest - text.data());
  if (base == 8 && (text.starts_with('8') || text.starts_with('9'))) {
    diagnostics.report(diagnostic::kOctalDigit, token.range(), token.text);
    return Invalid{};
  }
  const std::optional<IntegerSuffix> suffix = integer_suffix(text);
  if (!suffix || error == std::errc::invalid_argument) return bad_number(token, diagnostics);
  if (error == std::errc::result_out_of_range) {
    diagnostics.report(diagnostic::kIntegerTooLarge, token.range(), token.text);
    return Invalid{};
  }

  // The first type that holds the value, of those that C17 6.4.4.1 allows for this base and suffix.
  const bool may_be_signed = !suffix->is_unsigned;
  const bool may_be_unsigned = suffix->is_unsigned || base != 10;
  if (!suffix->is_long && may_be_signed && value <= INT32_MAX) return IntegerLiteral{value, BasicType::Int};
  if (!suffix->is_long && may_be_unsigned && value <= UINT32_MAX) return IntegerLiteral{value, BasicType::UInt};
  if (may_be_signed && value <= INT64_MAX) return IntegerLiteral{value, BasicType::Long};
  if (!may_be_unsigned) diagnostics.report(diagnostic::kIntegerIsUnsigned, token.range(), token.text);
  return IntegerLiteral{value, BasicType::ULong};
}

/// The host program may have set a locale with a decimal comma.
locale_t c_locale() {
  static const auto kLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  return kLocale;
}

Literal read_float(const Token& token, support::Diagnostics& diagnostics) {
  std::string text(token.text);
  const bool is_hexadecimal = has_prefix(text, 'x');
  const size_t exponent = text.find_first_of(is_hexadecimal ? "pP" : "eE");
  if (is_hexadecimal && exponent == std::string::npos) return bad_number(token, diagnostics);

  FloatLiteral literal{};
  if (const char suffix = static_cast<char>(text.back() | 0x20); suffix == 'f' || suffix == 'l') {
    literal.type = suffix == 'f' ? BasicType::Float : BasicType::Double;
    text.pop_back();
  }
  const bool is_float = literal.type == BasicType::Float;
  char* rest = nullptr;
  literal.value = is_float ? strtof_l(text.c_str(), &rest, c_locale()) : strtod_l(text.c_str(), &rest, c_locale());
  if (*rest != '\0') return bad_number(token, diagnostics);

  const bool written_as_zero = text.find_first_not_of("0.xX") >= exponent;
  if (std::isinf(literal.value) || (literal.value == 0 && !written_as_zero)) {
    diagnostics.report(diagnostic::kFloatOutOfRange, token.range(), token.text,
                       literal.value == 0 ? "zero" : "infinity", is_float ? "float" : "double");
  }
  return literal;
}

Literal read_character(const Token& token, support::Diagnostics& diagnostics) {
  const int errors_before = diagnostics.error_count();
  const std::string bytes = read_quoted(token, diagnostics);
  if (diagnostics.error_count() > errors_before) return Invalid{};
  if (bytes.size() != 1) {
    diagnostics.report(diagnostic::kBadCharacterLiteral, token.range());
    return Invalid{};
  }
  return IntegerLiteral{static_cast<uint64_t>(static_cast<int8_t>(bytes[0])), BasicType::Int};
}

/// Decodes the octal, hexadecimal or Unicode escape that `text` starts with, and steps past it.
bool append_numeric_escape(std::string_view& text, std::string& bytes) {
  const char letter = text[1];
  const bool is_unicode = letter == 'u' || letter == 'U';
  const bool is_octal = !is_unicode && letter != 'x';
  text.remove_prefix(is_octal ? 1 : 2);
  size_t most_digits = is_octal ? 3 : text.size();
  if (is_unicode) most_digits = letter == 'u' ? 4 : 8;

  uint32_t code = 0;
  const std::string_view field = text.substr(0, most_digits);
  const auto [rest, error] = std::from_chars(field.data(), field.data() + field.size(), code, is_octal ? 8 : 16);
  const size_t digits = rest - text.data();
  text.remove_prefix(digits);
  if (is_unicode) {
    support::append_utf8(bytes, code);
    return digits == most_digits && support::is_scalar_value(code);
  }
  bytes += static_cast<char>(code);
  return error == std::errc() && code <= UINT8_MAX;
}

}  // namespace

Literal read_literal(const Token& token, support::Diagnostics& diagnostics) {
  if (token.kind == Token::Kind::Character) return read_character(token, diagnostics);
  const bool is_float = token.text.find_first_of(has_prefix(token.text, 'x') ? ".pP" : ".eE") != std::string_view::npos;
  return is_float ? read_float(token, diagnostics) : read_integer(token, diagnostics);
}

std::string read_quoted(const Token& token, support::Diagnostics& diagnostics) {
  constexpr std::string_view kLetters = "abefnrtv\\'\"?";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v\\'\"?";
  constexpr std::string_view kNumeric = "01234567xuU";
  std::string bytes;
  std::string_view text = token.text.substr(1, token.text.size() - 2);
  while (!text.empty()) {
    if (text[0] != '\\' || text.size() == 1) {
      bytes += text[0];
      text.remove_prefix(1);
    } else if (kNumeric.find(text[1]) != std::string_view::npos) {
      const std::string_view from = text;
      if (append_numeric_escape(text, bytes)) continue;
      diagnostics.report(diagnostic::kBadEscape, token.range(), from.substr(0, from.size() - text.size()));
    } else {
      const size_t known = kLetters.find(text[1]);
      if (known == std::string_view::npos) diagnostics.report(diagnostic::kUnknownEscape, token.range(), text[1]);
      bytes += known == std::string_view::npos ? text[1] : kMeanings[known];
      text.remove_prefix(2);
    }
  }
  return bytes;
}

}  // namespace tilec::syntax
