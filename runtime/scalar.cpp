#include "tilec/scalar.h"

#include <array>
#include <string>

#include "support/float_format.h"
#include "tilec/error.h"

namespace tilec {
namespace {

struct Description {
  std::string_view name;
  std::size_t bytes;
};

/// In the order of ScalarType.
constexpr std::array<Description, 16> kScalars = {{
    {"bool", 1},
    {"char", 1},
    {"short", 2},
    {"int", 4},
    {"long", 8},
    {"uchar", 1},
    {"ushort", 2},
    {"uint", 4},
    {"ulong", 8},
    {"float8_e4m3", 1},
    {"float8_e5m2", 1},
    {"half", 2},
    {"bfloat16", 2},
    {"float", 4},
    {"double", 8},
    {"pointer", 8},
}};

support::FloatFormat format_of(ScalarType type) {
  switch (type) {
    case ScalarType::Float8E4M3:
      return support::FloatFormat::F8E4M3;
    case ScalarType::Float8E5M2:
      return support::FloatFormat::F8E5M2;
    case ScalarType::Half:
      return support::FloatFormat::F16;
    case ScalarType::BFloat16:
      return support::FloatFormat::BF16;
    case ScalarType::Float:
      return support::FloatFormat::F32;
    case ScalarType::Double:
      return support::FloatFormat::F64;
    default:
      throw Error(std::string(name_of(type)) + " is not a floating type");
  }
}

}  // namespace

std::size_t size_of(ScalarType type) { return kScalars[static_cast<std::size_t>(type)].bytes; }

std::string_view name_of(ScalarType type) { return kScalars[static_cast<std::size_t>(type)].name; }

std::uint64_t encode_floating(ScalarType type, double value) { return support::encode_float(format_of(type), value); }

double decode_floating(ScalarType type, std::uint64_t bits) { return support::decode_float(format_of(type), bits); }

}  // namespace tilec
