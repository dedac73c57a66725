#include "ir/literal.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ir/float_format.h"

namespace tilec::ir {
namespace {

template <typename T, typename... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::int64_t sign_extend(std::uint64_t bits, int width) {
  return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

std::string shortest_literal(Element element, std::uint64_t bits) {
  if (element == Element::Bool) return bits != 0 ? "true" : "false";
  if (!is_float(element)) return fmt::to_string(sign_extend(bits, bit_width(element)));
  const double value = support::decode_float(float_format(element), bits);
  return element == Element::F64 ? fmt::to_string(value) : fmt::to_string(static_cast<float>(value));
}

}  // namespace

bool is_identifier(std::string_view text) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return !text.empty() && is_letter(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '\n') {
      quoted += "\\n";
    } else if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c >= ' ' && c <= '~') {
      quoted += c;
    } else {
      quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return quoted + '"';
}

std::optional<std::string> unquote(std::string_view quoted) {
  std::string text;
  for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
    if (rest[0] != '\\') {
      text += rest[0];
      rest.remove_prefix(1);
    } else if (rest.starts_with("\\n") || rest.starts_with("\\\"") || rest.starts_with("\\\\")) {
      text += rest[1] == 'n' ? '\n' : rest[1];
      rest.remove_prefix(2);
    } else {
      if (!rest.starts_with("\\x") || rest.size() < 4) return std::nullopt;
      const auto byte = parse_whole<unsigned char>(rest.substr(2, 2), 16);
      if (!byte) return std::nullopt;
      text += static_cast<char>(*byte);
      rest.remove_prefix(4);
    }
  }
  return text;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  const std::string_view digits = text.substr(is_negative ? 1 : 0);
  if (!digits.starts_with("0x")) return parse_whole<std::int64_t>(text);
  const auto bits = parse_whole<std::uint64_t>(digits.substr(2), 16);
  if (!bits) return std::nullopt;
  return static_cast<std::int64_t>(is_negative ? -*bits : *bits);
}

std::optional<std::string> spell_constant(Element element, std::uint64_t bits) {
  std::string text = shortest_literal(element, bits);
  if (parse_constant(element, text) != bits) return std::nullopt;
  return text;
}

std::optional<std::uint64_t> parse_constant(Element element, std::string_view text) {
  if (is_float(element)) {
    const auto value = parse_whole<double>(text);
    if (!value || std::isnan(*value)) return std::nullopt;
    return support::encode_float(float_format(element), *value);
  }
  if (element == Element::Bool && (text == "true" || text == "false")) return text == "true" ? 1 : 0;
  const auto value = parse_integer(text);
  if (!value) return std::nullopt;
  const int width = bit_width(element);
  const std::uint64_t bits = static_cast<std::uint64_t>(*value) & (~std::uint64_t{0} >> (64 - width));
  if (static_cast<std::int64_t>(bits) != *value && sign_extend(bits, width) != *value) return std::nullopt;
  return bits;
}

std::string spell_host_scalar(HostScalar scalar) {
  std::string text(name_of(scalar.element));
  if (scalar.is_unsigned) text = "u" + (is_integer(scalar.element) ? text.substr(1) : text);
  return text;
}

std::optional<HostScalar> parse_host_scalar(std::string_view text) {
  for (int element = 0; element <= static_cast<int>(Element::Pointer); ++element) {
    for (const bool is_unsigned : {false, true}) {
      const HostScalar scalar{static_cast<Element>(element), is_unsigned};
      if (spell_host_scalar(scalar) == text) return scalar;
    }
  }
  return std::nullopt;
}

std::optional<Element> parse_element(std::string_view text) {
  for (int element = 0; element <= static_cast<int>(Element::Pointer); ++element) {
    if (name_of(static_cast<Element>(element)) == text) return static_cast<Element>(element);
  }
  return std::nullopt;
}

}  // namespace tilec::ir
