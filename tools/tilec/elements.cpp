#include "tools/tilec/elements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <utility>

namespace tilec::tool {
namespace {

constexpr std::uint64_t kLargestRandomInteger = 100;

/// NumPy has no such type.
bool travels_as_bits(ScalarType type) {
  return type == ScalarType::BFloat16 || type == ScalarType::Float8E4M3 || type == ScalarType::Float8E5M2;
}

char kind_for(ScalarType type) {
  if (type == ScalarType::Bool) return 'b';
  if (is_signed_integer(type)) return 'i';
  return is_floating(type) && !travels_as_bits(type) ? 'f' : 'u';
}

std::string literal_for(ScalarType type) {
  return fmt::format("'{}{}{}'", size_of(type) == 1 ? '|' : '<', kind_for(type), size_of(type));
}

/// A scalar is as a struct of one member, and `void` is as bytes.
std::vector<Member> members_of(const Pointee& pointee) {
  if (!pointee.members.empty()) return pointee.members;
  return {{.type = pointee.scalar.value_or(ScalarType::UInt8)}};
}

std::string format_scalar(ScalarType type, const std::byte* place) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, size_of(type));
  if (type == ScalarType::Bool) return bits != 0 ? "true" : "false";
  if (type == ScalarType::Pointer) return fmt::format("{:#x}", bits);
  if (type == ScalarType::Double) return fmt::format("{}", decode_floating(type, bits));
  if (is_floating(type)) return fmt::format("{}", static_cast<float>(decode_floating(type, bits)));
  if (is_unsigned_integer(type)) return fmt::format("{}", bits);
  const std::size_t spare = 64 - (8 * size_of(type));
  return fmt::format("{}", static_cast<std::int64_t>(bits << spare) >> spare);
}

class Formatter {
 public:
  Formatter(const std::byte* first, const Pointee& pointee)
      : next_(first), pointee_(pointee), members_(members_of(pointee)) {}

  void append(std::span<const std::uint64_t> shape, std::size_t indent) {
    if (shape.empty()) return append_element();
    text += '[';
    for (std::uint64_t i = 0; i < shape.front(); ++i) {
      if (i > 0) text += shape.size() == 1 ? ", " : ",\n" + std::string(indent + 1, ' ');
      append(shape.subspan(1), indent + 1);
    }
    text += ']';
  }

  std::string text;

 private:
  void append_element() {
    std::vector<std::string> values;
    for (const Member& member : members_) values.push_back(format_scalar(member.type, next_ + member.offset));
    text += pointee_.members.empty() ? values.front() : fmt::format("({})", fmt::join(values, ", "));
    next_ += pointee_.bytes;
  }

  const std::byte* next_;
  const Pointee& pointee_;
  std::vector<Member> members_;
};

}  // namespace

npy::Dtype dtype_for(const Pointee& pointee) {
  if (pointee.members.empty()) return npy::parse_dtype(literal_for(members_of(pointee).front().type));
  std::vector<std::string> fields;
  std::size_t end = 0;
  const auto pad_to = [&](std::size_t offset) {
    if (offset > end) fields.push_back(fmt::format("('', '|V{}')", offset - end));
  };
  for (const Member& member : pointee.members) {
    // Hand-written IR text can describe a struct that no record does.
    if (member.offset < end || member.name.find_first_of("'\\\n") != std::string::npos) {
      return npy::parse_dtype(fmt::format("'|V{}'", pointee.bytes));
    }
    pad_to(member.offset);
    fields.push_back(fmt::format("('{}', {})", member.name, literal_for(member.type)));
    end = member.offset + size_of(member.type);
  }
  pad_to(pointee.bytes);
  return npy::parse_dtype(fmt::format("[{}]", fmt::join(fields, ", ")));
}

bool carries(const npy::Array& array, const Pointee& pointee) {
  if (!pointee.scalar) return array.data.size() % pointee.bytes == 0;
  return array.dtype.bytes == pointee.bytes && (array.dtype.kind == kind_for(*pointee.scalar) ||
                                                (array.dtype.kind == 'V' && travels_as_bits(*pointee.scalar)));
}

std::optional<Pattern> find_pattern(std::string_view word) {
  if (word == "zeros") return Pattern::Zeros;
  if (word == "ones") return Pattern::Ones;
  if (word == "iota") return Pattern::Iota;
  if (word == "random") return Pattern::Random;
  return std::nullopt;
}

Generator::Generator(Pattern pattern, const Pointee& pointee, std::string_view name)
    : pattern_(pattern), members_(members_of(pointee)), element_bytes_(pointee.bytes), random_([&] {
        std::seed_seq seeds(name.begin(), name.end());
        return std::mt19937_64(seeds);
      }()) {}

void Generator::next(std::span<std::byte> elements) {
  for (std::size_t at = 0; at < elements.size(); at += element_bytes_, ++index_) {
    for (const Member& member : members_) {
      const std::uint64_t bits = bits_for(member.type);
      std::memcpy(&elements[at + member.offset], &bits, size_of(member.type));
    }
  }
}

// The standard's distributions differ from one library to the next, so the engine's bits are used as they are.
std::uint64_t Generator::bits_for(ScalarType type) {
  if (pattern_ != Pattern::Random) {
    const std::uint64_t value = pattern_ == Pattern::Iota ? index_ : std::uint64_t{pattern_ == Pattern::Ones};
    if (is_floating(type)) return encode_floating(type, static_cast<double>(value));
    return type == ScalarType::Bool ? std::uint64_t{value != 0} : value;
  }
  if (!is_floating(type)) return random_() % (type == ScalarType::Bool ? 2 : kLargestRandomInteger + 1);
  while (true) {
    const std::uint64_t bits = encode_floating(type, (static_cast<double>(random_() >> 11) * 0x1p-52) - 1);
    if (decode_floating(type, bits) < 1) return bits;
  }
}

std::string format_elements(const npy::Array& array, const Pointee& pointee, std::size_t indent) {
  if (array.data.empty()) return "[]";
  Formatter formatter(array.data.data(), pointee);
  const std::vector<std::uint64_t> flat = {array.data.size() / pointee.bytes};
  formatter.append(array.dtype.bytes == pointee.bytes ? array.shape : flat, indent);
  return std::move(formatter.text);
}

}  // namespace tilec::tool
