#include "support/print_format.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "support/error.h"

namespace tilec::support {
namespace {

constexpr int kWidestField = 4096;
constexpr std::string_view kIntegerLetters = "diuoxXcp";
constexpr std::string_view kFloatingLetters = "fFeEgGaA";

struct Conversion {
  std::string flags;
  int width = 0;
  /// Negative if absent, as C's `*` takes it.
  int precision = -1;
  char letter = '\0';
};

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

int take_number(std::string_view& rest) {
  int number = 0;
  for (; !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; rest.remove_prefix(1)) {
    number = std::min(number * 10 + (rest[0] - '0'), kWidestField);
  }
  return number;
}

/// Takes what follows a `%`.
Conversion take_conversion(std::string_view& rest) {
  Conversion conversion;
  for (; !rest.empty() && is_one_of(rest[0], "-+ #0"); rest.remove_prefix(1)) {
    if (!is_one_of(rest[0], conversion.flags)) conversion.flags += rest[0];
  }
  conversion.width = take_number(rest);
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    conversion.precision = take_number(rest);
  }
  if (!rest.empty()) {
    conversion.letter = rest[0];
    rest.remove_prefix(1);
  }
  return conversion;
}

template <typename... Arguments>
std::string c_format(const std::string& format, Arguments... arguments) {
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), arguments...), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), arguments...);
  return text;
}

std::string convert(const Conversion& conversion, std::uint64_t word) {
  const auto& [flags, width, precision, letter] = conversion;
  const auto integer = static_cast<unsigned long long>(word);
  const int signed_width = is_one_of('-', flags) ? -width : width;
  if (letter == 'c') return c_format("%*c", signed_width, static_cast<int>(word & 0xff));
  if (letter == 'p') return c_format("%*s", signed_width, c_format("0x%llx", integer).c_str());
  if (is_one_of(letter, kIntegerLetters)) return c_format("%" + flags + "*.*ll" + letter, width, precision, integer);
  return c_format("%" + flags + "*.*" + letter, width, precision, std::bit_cast<double>(word));
}

}  // namespace

std::optional<std::vector<PrintArgument>> print_arguments(std::string_view format) {
  std::vector<PrintArgument> arguments;
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%')) {
    format.remove_prefix(at + 1);
    const char letter = take_conversion(format).letter;
    if (is_one_of(letter, kIntegerLetters)) {
      arguments.push_back(PrintArgument::Integer);
    } else if (is_one_of(letter, kFloatingLetters)) {
      arguments.push_back(PrintArgument::Floating);
    } else if (letter != '%') {
      return std::nullopt;
    }
  }
  return arguments;
}

std::string format_print(std::string_view format, std::span<const std::uint64_t> words) {
  const auto arguments = print_arguments(format);
  require(arguments && arguments->size() == words.size(), "a print's format does not match its arguments");
  std::string text;
  const auto* word = words.data();
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%')) {
    text += format.substr(0, at);
    format.remove_prefix(at + 1);
    const Conversion conversion = take_conversion(format);
    text += conversion.letter == '%' ? "%" : convert(conversion, *word++);
  }
  return text += format;
}

}  // namespace tilec::support
