#include "tools/tilec/numbers.h"

#include <fmt/format.h>

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>
#include <system_error>

namespace tilec::tool {
namespace {

/// From here on a double may not be the number that was written.
constexpr double kFirstInexactInteger = 0x1p53;

std::optional<double> parse_double(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(terminated.c_str(), &end);
  if (text.empty() || *end != '\0' || (errno == ERANGE && std::isinf(value))) return std::nullopt;
  return value;
}

std::optional<Argument> parse_digits(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (is_hexadecimal) text.remove_prefix(2);
  std::uint64_t magnitude = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), magnitude, is_hexadecimal ? 16 : 10);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  if (!is_negative) return magnitude;
  if (magnitude > std::uint64_t{1} << 63) return std::nullopt;
  return static_cast<std::int64_t>(-magnitude);
}

}  // namespace

std::optional<Argument> parse_integer(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  if (const std::optional<Argument> plain = parse_digits(text)) return plain;
  const std::optional<double> value = parse_double(text);
  if (!value || std::trunc(*value) != *value || std::abs(*value) >= kFirstInexactInteger) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::optional<std::int64_t> parse_long(std::string_view text) {
  const std::optional<Argument> value = parse_integer(text);
  if (!value || (value->kind == Argument::Kind::Unsigned && value->bits > std::numeric_limits<std::int64_t>::max())) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(value->bits);
}

std::optional<Argument> parse_floating(std::string_view text, ScalarType type) {
  const std::optional<double> value = parse_double(text);
  if (!value) return parse_integer(text);
  if (type != ScalarType::Float) return *value;
  // Through a double it would be rounded twice. One that overflows is left for the launch to refuse.
  const float rounded_once = std::strtof(std::string(text).c_str(), nullptr);
  return std::isinf(rounded_once) ? *value : double{rounded_once};
}

std::string format_time(double microseconds) {
  if (microseconds < 1e3) return fmt::format("{:.4g} us", microseconds);
  return microseconds < 1e6 ? fmt::format("{:.4g} ms", microseconds / 1e3)
                            : fmt::format("{:.4g} s", microseconds / 1e6);
}

}  // namespace tilec::tool
