#include "tools/tilec/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "tools/tilec/elements.h"
#include "tools/tilec/files.h"
#include "tools/tilec/numbers.h"

namespace tilec::tool {
namespace {

/// A generated buffer goes to the device in pieces of about this size.
constexpr std::size_t kPieceBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxAxes = 32;
constexpr std::string_view kBufferForms = "FILE.npy, zeros:SHAPE, ones:SHAPE, iota:SHAPE, random:SHAPE, @OTHER or null";

bool owns_buffer(std::string_view text) { return text != "null" && !text.starts_with('@'); }

std::string list_parameters(const Signature& signature) {
  std::vector<std::string> declarations;
  for (const Parameter& parameter : signature.parameters)
    declarations.push_back(parameter.spelling + " " + parameter.name);
  return fmt::format("{}({})", signature.name, fmt::join(declarations, ", "));
}

}  // namespace

Arguments::Arguments(const Kernel& kernel, const Device& device, std::span<const Assignment> given) : device_(device) {
  check_names(kernel, given);
  const std::vector<Parameter>& parameters = kernel.signature().parameters;
  // Extents may name any integer, and an alias any buffer, so each kind waits for all of the kind before.
  for (const Parameter& parameter : parameters) values_.push_back(parameter.pointee ? nullptr : scalar(parameter));
  for (const Parameter& parameter : parameters) {
    if (parameter.pointee && owns_buffer(texts_.at(parameter.name))) {
      buffers_.emplace(parameter.name, make_buffer(parameter.name, *parameter.pointee));
    }
  }
  for (const Table& table : kernel.tables()) {
    if (!texts_.contains(table.name) || std::ranges::count(parameters, table.name, &Parameter::name) > 0) continue;
    if (owns_buffer(texts_.at(table.name))) buffers_.emplace(table.name, make_buffer(table.name, table.element));
    const Place place = place_of(table.name);
    if (place.buffer == nullptr) refuse(table.name, "a table needs contents");
    std::vector<std::byte>& contents = tables_[table.name] = place.buffer->memory.download();
    contents.erase(contents.begin(), contents.begin() + static_cast<std::ptrdiff_t>(place.offset));
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].pointee) values_[i] = pointer(parameters[i]);
  }
}

void Arguments::check_names(const Kernel& kernel, std::span<const Assignment> given) {
  const Signature& signature = kernel.signature();
  for (const auto& [name, text] : given) {
    if (!texts_.emplace(name, text).second) throw Error(fmt::format("--arg {} is given twice", name));
    if (std::ranges::count(signature.parameters, name, &Parameter::name) > 0) continue;
    if (std::ranges::count(kernel.tables(), name, &Table::name) > 0) continue;
    if (kernel.values().contains(name)) refuse(name, fmt::format("it is a metaparameter; use --set {}={}", name, text));
    refuse(name, fmt::format("there is no such parameter in {}", list_parameters(signature)));
  }
  std::vector<std::string_view> missing;
  for (const Parameter& parameter : signature.parameters) {
    if (!texts_.contains(parameter.name)) missing.push_back(parameter.name);
  }
  if (!missing.empty()) {
    throw Error(
        fmt::format("no --arg is given for '{}' of {}", fmt::join(missing, "', '"), list_parameters(signature)));
  }
}

void Arguments::refuse(const std::string& name, std::string_view reason) const {
  throw Error(fmt::format("--arg {}={}: {}", name, texts_.at(name), reason));
}

Argument Arguments::scalar(const Parameter& parameter) {
  const std::string& text = texts_.at(parameter.name);
  const std::optional<Argument> value =
      is_floating(parameter.type) ? parse_floating(text, parameter.type) : parse_integer(text);
  if (!value) refuse(parameter.name, fmt::format("this is not a value of the type {}", parameter.spelling));
  if (!is_floating(parameter.type)) integers_[parameter.name] = static_cast<std::int64_t>(value->bits);
  return *value;
}

Argument Arguments::pointer(const Parameter& parameter) const {
  const Place place = place_of(parameter.name);
  if (place.buffer == nullptr) return nullptr;
  return Span{place.buffer->memory.data() + place.offset, place.buffer->memory.size() - place.offset};
}

Arguments::Place Arguments::place_of(const std::string& name) const {
  std::string owner = name;
  std::size_t offset = 0;
  for (std::set<std::string> passed; texts_.at(owner).starts_with('@');) {
    if (!passed.insert(owner).second) refuse(name, "these arguments name each other, and none gives a buffer");
    const std::string& text = texts_.at(owner);
    const std::size_t plus = text.find('+');
    const std::optional<std::int64_t> bytes = plus == std::string::npos ? 0 : parse_long(text.substr(plus + 1));
    if (!bytes || *bytes < 0 || __builtin_add_overflow(offset, *bytes, &offset)) {
      refuse(owner, "after the '+' must come a number of bytes");
    }
    const std::string other = text.substr(1, plus - 1);
    if (!texts_.contains(other)) refuse(owner, fmt::format("there is no argument '{}'", other));
    owner = other;
  }
  const auto found = buffers_.find(owner);
  if (found == buffers_.end()) {
    if (owner != name) refuse(name, fmt::format("'{}' is not a buffer", owner));
    return {};
  }
  const std::size_t size = found->second.memory.size();
  if (offset > size) refuse(name, fmt::format("'{}' has only {} bytes", owner, size));
  return {&found->second, offset};
}

Arguments::Stored Arguments::make_buffer(const std::string& name, const Pointee& pointee) const {
  const std::string_view text = texts_.at(name);
  const std::size_t colon = text.find(':');
  const std::optional<Pattern> pattern = find_pattern(text.substr(0, colon));
  if (!pattern || colon == std::string::npos || text.ends_with(".npy")) return read_buffer(name, pointee);

  Stored buffer{.pointee = pointee, .dtype = dtype_for(pointee), .shape = parse_shape(name, text.substr(colon + 1))};
  std::size_t bytes = pointee.bytes;
  for (const std::uint64_t extent : buffer.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) refuse(name, "the buffer would have more than 2^64 bytes");
  }
  try {
    buffer.memory = device_.allocate<std::byte>(bytes);
  } catch (const Error& error) {
    refuse(name, error.what());
  }
  if (pattern == Pattern::Zeros) return buffer;
  Generator generator(*pattern, pointee, name);
  std::vector<std::byte> piece(std::min(bytes, (kPieceBytes / pointee.bytes + 1) * pointee.bytes));
  for (std::size_t done = 0; done < bytes; done += piece.size()) {
    piece.resize(std::min(piece.size(), bytes - done));
    generator.next(piece);
    buffer.memory.upload(piece, done);
  }
  return buffer;
}

Arguments::Stored Arguments::read_buffer(const std::string& name, const Pointee& pointee) const {
  const std::string& path = texts_.at(name);
  std::error_code unused;
  if (!path.ends_with(".npy") && !std::filesystem::exists(path, unused)) {
    refuse(name, fmt::format("a buffer is given as {}", kBufferForms));
  }
  npy::Array array;
  try {
    array = npy::read(read_file(path));
  } catch (const npy::FormatError& error) {
    throw Error(fmt::format("cannot read '{}': {}", path, error.what()));
  }
  if (!carries(array, pointee)) {
    refuse(name, pointee.scalar
                     ? fmt::format("the file holds {}, and '{}' points to {}, which needs {}",
                                   npy::name_of(array.dtype), name, pointee.spelling, npy::name_of(dtype_for(pointee)))
                     : fmt::format("the file holds {} bytes of {}, which is not a whole number of {}, of {} bytes each",
                                   array.data.size(), npy::name_of(array.dtype), pointee.spelling, pointee.bytes));
  }
  return {device_.upload(array.data), pointee, std::move(array.dtype), std::move(array.shape)};
}

std::vector<std::uint64_t> Arguments::parse_shape(const std::string& name, std::string_view text) const {
  std::vector<std::uint64_t> shape;
  while (shape.size() < kMaxAxes) {
    // A name may itself hold an x, so the longest one that ends at an x or at the end wins.
    std::string_view word = text.substr(0, text.find('x'));
    for (const auto& [integer, value] : integers_) {
      const bool fits = text.starts_with(integer) && (text.size() == integer.size() || text[integer.size()] == 'x');
      if (fits && integer.size() > word.size()) word = text.substr(0, integer.size());
    }
    const auto named = integers_.find(word);
    const std::optional<std::int64_t> extent = named != integers_.end() ? named->second : parse_long(word);
    if (!extent) refuse(name, fmt::format("the extent '{}' is neither a whole number nor an integer argument", word));
    if (*extent < 0) refuse(name, fmt::format("the extent '{}' is negative", word));
    shape.push_back(*extent);
    if (word.size() == text.size()) return shape;
    text.remove_prefix(word.size() + 1);
  }
  refuse(name, fmt::format("a buffer has at most {} axes", kMaxAxes));
}

void Arguments::check_is_buffer(std::string_view option, const std::string& name) const {
  if (!texts_.contains(name)) throw Error(fmt::format("{} {}: there is no such argument", option, name));
  if (place_of(name).buffer == nullptr) throw Error(fmt::format("{} {}: that argument is not a buffer", option, name));
}

npy::Array Arguments::download(const std::string& name) const {
  const Stored& buffer = *place_of(name).buffer;
  return {buffer.dtype, buffer.shape, buffer.memory.download()};
}

std::string Arguments::format(const std::string& name) const {
  const std::string heading = name + " = ";
  return heading + format_elements(download(name), place_of(name).buffer->pointee, heading.size()) + "\n";
}

}  // namespace tilec::tool
