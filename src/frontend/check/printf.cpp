#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <utility>

#include "frontend/check/builtins.h"

namespace tilec::check {

namespace {

// As support::format_print has it.
constexpr std::int64_t kMaxField = 4096;

struct Conversion {
  std::string flags;
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> precision;
  char letter = 0;
};

/// Rewrites a `printf` into the IR's form: strings and constant `*` go into the format, and the rest are widened.
class FormatReader {
 public:
  explicit FormatReader(const BuiltinCall& call) : call_(call), rest_(call.arguments[0]->text) {}

  Node read() {
    rest_ = rest_.substr(0, rest_.find('\0'));
    while (!rest_.empty() && is_sound_) {
      if (take("%").empty()) {
        format_ += take_one();
      } else if (!take("%").empty()) {
        format_ += "%%";
      } else {
        add(conversion());
      }
    }
    if (is_sound_ && next_ < call_.arguments.size()) {
      return call_.build.fail(typed::kFormatTooFewConversions, call_.arguments[next_]->range);
    }
    const std::optional<Shape> shape = is_sound_ ? call_.build.common_shape(operands_, call_.range) : std::nullopt;
    if (!shape) return call_.build.error(call_.range);
    Expression* node = call_.build.make(Kind::Print, &typed::kVoid, *shape, call_.range, std::move(operands_));
    node->text = call_.build.keep(std::move(format_));
    return node;
  }

 private:
  std::string_view take_one() {
    const std::string_view first = rest_.substr(0, 1);
    rest_.remove_prefix(first.size());
    return first;
  }

  /// The next character, if it is one of these.
  std::string_view take(std::string_view characters) {
    return !rest_.empty() && characters.find(rest_[0]) != std::string_view::npos ? take_one() : "";
  }

  std::string take_all(std::string_view characters) {
    std::string taken;
    for (std::string_view next = take(characters); !next.empty(); next = take(characters)) taken += next;
    return taken;
  }

  /// Null if there are no more.
  Node next_argument() {
    if (next_ < call_.arguments.size()) return call_.arguments[next_++];
    if (std::exchange(is_sound_, false)) call_.build.fail(typed::kFormatTooFewArguments, call_.range);
    return nullptr;
  }

  std::optional<std::int64_t> number() {
    if (!take("*").empty()) {
      const Node argument = next_argument();
      const auto value =
          argument != nullptr ? call_.build.integer_constant(argument, "the value of a '*'") : std::nullopt;
      is_sound_ &= value.has_value();
      return std::clamp(value.value_or(0), -kMaxField, kMaxField);
    }
    const std::string digits = take_all("0123456789");
    if (digits.empty()) return std::nullopt;
    std::int64_t value = kMaxField;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return std::min(value, kMaxField);
  }

  Conversion conversion() {
    Conversion result{take_all("-+ #0")};
    result.width = number();
    if (result.width && *result.width < 0) {
      result.flags += '-';
      result.width = -*result.width;
    }
    if (!take(".").empty()) result.precision = number().value_or(0);
    if (result.precision && *result.precision < 0) result.precision.reset();
    take_all("hlLzjt");
    const std::string_view letter = take_one();
    result.letter = letter.empty() ? '\0' : letter[0];
    return result;
  }

  void add(const Conversion& conversion) {
    const auto among = [&](std::string_view letters) {
      return letters.find(conversion.letter) != std::string_view::npos;
    };
    if (!is_sound_) return;
    if (!among("diuoxXcpsfFeEgGaA")) {
      is_sound_ = false;
      call_.build.fail(typed::kFormatConversion, call_.arguments[0]->range,
                       conversion.letter == '\0' ? "" : std::string(1, conversion.letter));
      return;
    }
    const Node argument = next_argument();
    if (argument == nullptr) return;
    const Type& type = *argument->type;
    if (among("s") && &type == &typed::kString) return add_string(conversion, argument->text);
    if (among("fFeEgGaA") && type.is_floating()) {
      operands_.push_back(call_.build.convert(argument, &typed::kDouble));
    } else if (among("diuoxXcp") && (type.is_integer_or_bool() || type.is_pointer())) {
      operands_.push_back(widen(argument, among("di")));
    } else {
      is_sound_ = false;
      call_.build.fail(typed::kFormatMismatch, argument->range, conversion.letter, describe(argument));
    }
    format_ += '%' + conversion.flags;
    if (conversion.width.value_or(0) > 0) format_ += std::to_string(*conversion.width);
    if (conversion.precision) format_ += '.' + std::to_string(*conversion.precision);
    format_ += conversion.letter;
  }

  /// The conversion decides the sign, and the promoted argument the size.
  Node widen(Node argument, bool is_signed) {
    if (argument->type->bytes <= typed::kInt.bytes) {
      argument = call_.build.convert(argument, is_signed ? &typed::kInt : &typed::kUInt);
    }
    return call_.build.convert(argument, &typed::kLong);
  }

  void add_string(const Conversion& conversion, std::string_view text) {
    text = text.substr(0, text.find('\0'));
    if (conversion.precision) text = text.substr(0, *conversion.precision);
    const std::string padding(std::max<std::int64_t>(conversion.width.value_or(0) - std::ssize(text), 0), ' ');
    const bool is_left = conversion.flags.find('-') != std::string::npos;
    format_ += is_left ? "" : padding;
    for (const char character : text) format_.append(character == '%' ? 2 : 1, character);
    format_ += is_left ? padding : "";
  }

  const BuiltinCall& call_;
  std::string_view rest_;
  std::size_t next_ = 1;
  bool is_sound_ = true;
  std::string format_;
  Nodes operands_;
};

}  // namespace

Node check_printf(const BuiltinCall& call) {
  if (call.arguments[0]->type != &typed::kString) return call.wrong(call.arguments[0], "a string as its format");
  return FormatReader(call).read();
}

}  // namespace tilec::check
