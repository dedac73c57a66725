#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

namespace tilec::npy {

/// A Python literal, of the kinds that a .npy header holds.
struct Literal {
  enum class Kind : std::uint8_t { Integer, Boolean, String, Tuple, List, Dictionary };

  Kind kind = Kind::Integer;
  /// As written.
  std::string_view source;
  /// Between a string's quotes, with its escapes as they are.
  std::string_view text;
  /// Never negative.
  std::uint64_t number = 0;
  /// A dictionary's are its keys and values by turns.
  std::vector<Literal> items;
};

/// Throws FormatError.
Literal parse_literal(std::string_view text);

}  // namespace tilec::npy
