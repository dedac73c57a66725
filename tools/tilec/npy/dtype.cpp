#include "tools/tilec/npy/dtype.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <system_error>
#include <utility>

#include "tools/tilec/npy/literal.h"

namespace tilec::npy {
namespace {

constexpr std::uint64_t kMaxSize = std::numeric_limits<std::int64_t>::max();

/// Spellings that NumPy reads, though it writes none of them.
constexpr std::array<std::pair<std::string_view, std::string_view>, 26> kAliases = {{
    {"?", "b1"},       {"b", "i1"},       {"h", "i2"},      {"i", "i4"},      {"l", "i8"},      {"q", "i8"},
    {"B", "u1"},       {"H", "u2"},       {"I", "u4"},      {"L", "u8"},      {"Q", "u8"},      {"e", "f2"},
    {"f", "f4"},       {"d", "f8"},       {"bool", "b1"},   {"int8", "i1"},   {"int16", "i2"},  {"int32", "i4"},
    {"int64", "i8"},   {"uint8", "u1"},   {"uint16", "u2"}, {"uint32", "u4"}, {"uint64", "u8"}, {"float16", "f2"},
    {"float32", "f4"}, {"float64", "f8"},
}};

[[noreturn]] void fail_on(const Literal& type) {
  std::string shown(type.source.substr(0, 60));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  throw FormatError(fmt::format("its dtype, {}, is not one of NumPy's", shown));
}

bool has_size(char kind, std::size_t bytes) {
  const bool is_word = bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
  switch (kind) {
    case 'b':
      return bytes == 1;
    case 'i':
    case 'u':
      return is_word;
    case 'f':
      return is_word || bytes == 16;
    case 'c':
      return bytes == 8 || bytes == 16 || bytes == 32;
    case 'm':
    case 'M':
      return bytes == 8;
    default:
      return kind == 'S' || kind == 'U' || kind == 'V';
  }
}

Dtype plain_type(const Literal& type) {
  std::string_view code = type.text;
  Dtype dtype{.is_big_endian = code.starts_with('>')};
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.starts_with('O')) throw FormatError("it holds pickled Python objects, not numbers");
  for (const auto& [alias, usual] : kAliases) {
    if (code == alias) code = usual;
  }
  if (code.empty()) fail_on(type);
  dtype.kind = code.front();
  if (dtype.kind == 'm' || dtype.kind == 'M') code = code.substr(0, code.find('['));
  const auto [end, error] = std::from_chars(code.data() + 1, code.data() + code.size(), dtype.bytes);
  if (error != std::errc() || end != code.data() + code.size() || !has_size(dtype.kind, dtype.bytes)) fail_on(type);
  dtype.bytes = multiply_sizes(dtype.bytes, dtype.kind == 'U' ? 4 : 1);
  return dtype;
}

std::size_t element_count(const Literal& shape) {
  if (shape.kind == Literal::Kind::Integer) return shape.number;
  if (shape.kind != Literal::Kind::Tuple) fail_on(shape);
  std::size_t count = 1;
  for (const Literal& extent : shape.items) {
    if (extent.kind != Literal::Kind::Integer) fail_on(shape);
    count = multiply_sizes(count, extent.number);
  }
  return count;
}

Dtype type_from(const Literal& type) {
  if (type.kind == Literal::Kind::String) return plain_type(type);
  if (type.kind != Literal::Kind::List) fail_on(type);
  Dtype record;
  for (const Literal& entry : type.items) {
    if (entry.kind != Literal::Kind::Tuple || entry.items.size() < 2 || entry.items.size() > 3) fail_on(type);
    Dtype field = type_from(entry.items[1]);
    if (entry.items.size() == 3) field.repeats = element_count(entry.items[2]);
    const std::size_t bytes = multiply_sizes(field.bytes, field.repeats);
    // Both terms are below 2^63, so the sum does not wrap before it is checked.
    record.bytes = multiply_sizes(record.bytes + bytes, 1);
    record.is_big_endian |= field.is_big_endian;
    if (bytes > 0) record.fields.push_back(std::move(field));
  }
  return record;
}

/// The size of the pieces whose bytes are reversed.
std::size_t word_bytes(const Dtype& dtype) {
  if (dtype.kind == 'S' || dtype.kind == 'V') return 1;
  if (dtype.kind == 'U') return 4;
  return dtype.kind == 'c' ? dtype.bytes / 2 : dtype.bytes;
}

}  // namespace

std::uint64_t multiply_sizes(std::uint64_t a, std::uint64_t b) {
  if (b != 0 && a > kMaxSize / b) throw FormatError("its header gives a size of more than 2^63 bytes");
  return a * b;
}

Dtype parse_dtype(std::string_view literal) {
  Dtype dtype = type_from(parse_literal(literal));
  dtype.literal = literal;
  return dtype;
}

std::string name_of(const Dtype& dtype) {
  switch (dtype.kind) {
    case 'b':
      return "bool";
    case 'i':
      return fmt::format("int{}", dtype.bytes * 8);
    case 'u':
      return fmt::format("uint{}", dtype.bytes * 8);
    case 'f':
      return fmt::format("float{}", dtype.bytes * 8);
    case 'c':
      return fmt::format("complex{}", dtype.bytes * 8);
    case 'm':
      return "timedelta64";
    case 'M':
      return "datetime64";
    case 'V':
      return fmt::format("{} of {} bytes", dtype.fields.empty() ? "void" : "a record", dtype.bytes);
    default:
      return fmt::format("a string of {} bytes", dtype.bytes);
  }
}

void swap_bytes(const Dtype& dtype, std::span<std::byte> elements) {
  if (!dtype.is_big_endian) return;
  if (dtype.fields.empty()) {
    const std::size_t step = word_bytes(dtype);
    for (std::size_t at = 0; at < elements.size(); at += step) std::ranges::reverse(elements.subspan(at, step));
    return;
  }
  for (std::size_t at = 0; at < elements.size();) {
    for (const Dtype& field : dtype.fields) {
      swap_bytes(field, elements.subspan(at, field.bytes * field.repeats));
      at += field.bytes * field.repeats;
    }
  }
}

}  // namespace tilec::npy
