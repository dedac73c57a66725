#include "frontend/check/scopes.h"

#include <utility>

namespace tilec::check {

void Scopes::close() {
  for (; entries_.size() > starts_.back(); entries_.pop_back()) by_name_[entries_.back().name].pop_back();
  starts_.pop_back();
}

Symbol& Scopes::declare(Symbol symbol) {
  by_name_[symbol.name].push_back(entries_.size());
  return entries_.emplace_back(std::move(symbol));
}

Symbol* Scopes::find(std::string_view name, bool only_types) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return nullptr;
  for (std::size_t k = found->second.size(); k-- > 0;) {
    Symbol& symbol = entries_[found->second[k]];
    if (!only_types || symbol.type != nullptr) return &symbol;
  }
  return nullptr;
}

Symbol* Scopes::find_in_innermost(std::string_view name) {
  const auto found = by_name_.find(name);
  if (found == by_name_.end() || found->second.empty() || found->second.back() < starts_.back()) return nullptr;
  return &entries_[found->second.back()];
}

std::vector<Symbol*> Scopes::innermost() {
  std::vector<Symbol*> symbols;
  for (std::size_t k = starts_.back(); k < entries_.size(); ++k) symbols.push_back(&entries_[k]);
  return symbols;
}

void Scopes::list_names(std::vector<std::string_view>& names) const {
  for (std::size_t k = entries_.size(); k-- > 0;) names.push_back(entries_[k].name);
}

}  // namespace tilec::check
