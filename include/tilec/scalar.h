#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "tilec/export.h"

namespace tilec {

/// The language's element types, but for structs.
enum class ScalarType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float8E4M3,
  Float8E5M2,
  Half,
  BFloat16,
  Float,
  Double,
  Pointer,
};

constexpr bool is_signed_integer(ScalarType type) { return type >= ScalarType::Int8 && type <= ScalarType::Int64; }
constexpr bool is_unsigned_integer(ScalarType type) { return type >= ScalarType::UInt8 && type <= ScalarType::UInt64; }
constexpr bool is_integer(ScalarType type) { return is_signed_integer(type) || is_unsigned_integer(type); }
constexpr bool is_floating(ScalarType type) { return type >= ScalarType::Float8E4M3 && type <= ScalarType::Double; }

TILEC_API std::size_t size_of(ScalarType type);
/// As the language spells it: `uchar`, `half`.
TILEC_API std::string_view name_of(ScalarType type);

/// Converts to and from the bits of a floating type, rounding as a kernel does.
TILEC_API std::uint64_t encode_floating(ScalarType type, double value);
TILEC_API double decode_floating(ScalarType type, std::uint64_t bits);

/// A floating type that C++ lacks, for filling and reading buffers.
template <ScalarType kScalarType, typename Bits>
struct NarrowFloat {
  static constexpr ScalarType kType = kScalarType;

  NarrowFloat() = default;
  NarrowFloat(double value)  // NOLINT(google-explicit-constructor): it converts as the built-in types do
      : bits(static_cast<Bits>(encode_floating(kType, value))) {}
  operator float() const {  // NOLINT(google-explicit-constructor)
    return static_cast<float>(decode_floating(kType, bits));
  }

  Bits bits = 0;
};

using Half = NarrowFloat<ScalarType::Half, std::uint16_t>;
using BFloat16 = NarrowFloat<ScalarType::BFloat16, std::uint16_t>;
using Float8E4M3 = NarrowFloat<ScalarType::Float8E4M3, std::uint8_t>;
using Float8E5M2 = NarrowFloat<ScalarType::Float8E5M2, std::uint8_t>;

/// The language's type for `T`. A struct, or another library's `half`, has none.
template <typename T>
constexpr std::optional<ScalarType> scalar_type_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return ScalarType::Bool;
  } else if constexpr (std::is_integral_v<T>) {
    // The language's `char` is signed, whatever the host's is.
    constexpr bool kIsSigned = std::is_signed_v<T> || std::is_same_v<T, char>;
    if (sizeof(T) == 1) return kIsSigned ? ScalarType::Int8 : ScalarType::UInt8;
    if (sizeof(T) == 2) return kIsSigned ? ScalarType::Int16 : ScalarType::UInt16;
    if (sizeof(T) == 4) return kIsSigned ? ScalarType::Int32 : ScalarType::UInt32;
    return kIsSigned ? ScalarType::Int64 : ScalarType::UInt64;
  } else if constexpr (std::is_same_v<T, float>) {
    return ScalarType::Float;
  } else if constexpr (std::is_same_v<T, double>) {
    return ScalarType::Double;
  } else if constexpr (std::is_pointer_v<T>) {
    return ScalarType::Pointer;
  } else if constexpr (requires { requires std::is_same_v<decltype(T::kType), const ScalarType>; }) {
    return T::kType;
  } else {
    return std::nullopt;
  }
}

}  // namespace tilec
