#include "frontend/syntax/scopes.h"

#include <algorithm>

namespace tilec::syntax {

void Scopes::close() {
  for (; hidden_.size() > open_.back().second; hidden_.pop_back()) *hidden_.back().first = hidden_.back().second;
  open_.pop_back();
}

void Scopes::close_headers() {
  while (!open_.empty() && open_.back().first == Kind::Header) close();
}

void Scopes::declare(std::string_view name, Meaning meaning) {
  Meaning& current = meanings_[name];
  if (!open_.empty()) hidden_.emplace_back(&current, current);
  current = meaning;
}

Scopes::Meaning Scopes::meaning(std::string_view name) const {
  const auto found = meanings_.find(name);
  return found == meanings_.end() ? Meaning::Undeclared : found->second;
}

std::vector<std::string_view> Scopes::type_names() const {
  std::vector<std::string_view> names;
  for (const auto& [name, meaning] : meanings_) {
    if (meaning == Meaning::Type) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace tilec::syntax
