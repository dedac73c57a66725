#pragma once
#include <cstddef>
#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/typed/tree.h"

namespace tilec::check {

/// What a name stands for.
struct Symbol {
  std::string_view name;
  support::SourceRange range;
  /// A use of the name is a copy of this, unless it names a type. An error if the declaration had one.
  typed::Expression value;
  const typed::Type* type = nullptr;
  /// Of a typedef.
  bool type_is_const = false;
  /// A struct whose definition is yet to come.
  typed::Type* incomplete = nullptr;

  bool is_metaparameter = false;
  bool depends_on_metaparameter = false;
  /// As Reporter::missing, for its declaration.
  std::string_view missing;
  /// Text that did not parse may have declared it. A real declaration takes its place.
  bool is_guess = false;
  /// A parameter, as the default of a later one sees it.
  bool is_unbound = false;
  /// A `static for` counter, and whether the loop's step is being checked.
  bool is_counter = false;
  bool is_stepping = false;
  /// At file scope, the number of its declaration: only later ones see it.
  std::size_t position = 0;
};

/// The block scopes of one function, and which file-scope names it sees.
class Scopes {
 public:
  Scopes(std::size_t position, bool is_library) : position(position), is_library(is_library) {}

  /// The number of the file-scope declaration that is being checked.
  std::size_t position;
  /// The library sees none of the user's names.
  bool is_library;

  void open() { starts_.push_back(entries_.size()); }
  void close();
  /// 0 at file scope.
  std::size_t depth() const { return starts_.size(); }

  /// The symbol stays where it is until its scope closes.
  Symbol& declare(Symbol symbol);
  /// The innermost one; null if there is none.
  Symbol* find(std::string_view name, bool only_types = false);
  Symbol* find_in_innermost(std::string_view name);
  std::vector<Symbol*> innermost();
  void list_names(std::vector<std::string_view>& names) const;

 private:
  std::deque<Symbol> entries_;
  std::vector<std::size_t> starts_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> by_name_;
};

}  // namespace tilec::check
