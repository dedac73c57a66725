#pragma once
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tilec::syntax {

/// Which names are types at the parser's place. C cannot be parsed without knowing: `(a) * b` is a cast or a product.
class Scopes {
 public:
  enum class Meaning : uint8_t { Undeclared, Value, Type };
  /// A header is that of a function or a `for`.
  enum class Kind : uint8_t { Block, Header };

  void open(Kind kind) { open_.emplace_back(kind, hidden_.size()); }
  void close();
  /// A syntax error abandons the statement that it is in, with the headers that were open there.
  void close_headers();

  void declare(std::string_view name, Meaning meaning);
  Meaning meaning(std::string_view name) const;
  bool is_type(std::string_view name) const { return meaning(name) == Meaning::Type; }
  /// In alphabetical order.
  std::vector<std::string_view> type_names() const;

 private:
  std::unordered_map<std::string_view, Meaning> meanings_;
  /// What each declaration in an open scope hid.
  std::vector<std::pair<Meaning*, Meaning>> hidden_;
  /// With the size that `hidden_` had when each was opened.
  std::vector<std::pair<Kind, size_t>> open_;
};

}  // namespace tilec::syntax
