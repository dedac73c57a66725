#include "frontend/check/outline.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <variant>

#include "frontend/check/name_collector.h"

namespace tilec::check {

namespace {

using SpecifierKind = syntax::Specifier::Kind;

const syntax::Function* as_function(const syntax::Statement& statement) {
  const auto* function = std::get_if<const syntax::Function*>(&statement.node);
  return function != nullptr ? *function : nullptr;
}

const syntax::Declaration* as_declaration(const syntax::Statement& statement) {
  const auto* declaration = std::get_if<const syntax::Declaration*>(&statement.node);
  return declaration != nullptr ? *declaration : nullptr;
}

std::vector<std::string_view> declared_names(const syntax::Statement& statement) {
  if (const syntax::Function* function = as_function(statement)) return {function->declarator.name.text};
  std::vector<std::string_view> names;
  if (const syntax::Declaration* declaration = as_declaration(statement)) {
    const auto* definition = std::get_if<const syntax::StructDefinition*>(&declaration->base.type);
    if (definition != nullptr) names.push_back((*definition)->name.text);
    for (const auto& entry : declaration->declarators) names.push_back(entry.declarator.name.text);
  }
  return names;
}

/// A function that takes tiles, references or `auto` is plainly meant to be called, even if nothing calls it yet.
bool could_be_kernel(const syntax::Function& function) {
  const auto* result = std::get_if<syntax::BasicType>(&function.base.type);
  if (result == nullptr || *result != syntax::BasicType::Void || !function.declarator.pointers.empty()) return false;
  return std::ranges::none_of(function.parameters, [](const syntax::Parameter& parameter) {
    return std::holds_alternative<syntax::AutoType>(parameter.base.type) || parameter.declarator.is_reference ||
           !parameter.declarator.shape.empty();
  });
}

void add_metaparameters(Outline& outline, const syntax::Statement& statement, const syntax::Function* kernel) {
  const syntax::Declaration* declaration = as_declaration(statement);
  if (declaration == nullptr) return;
  for (const syntax::InitDeclarator& entry : declaration->declarators) {
    if (has_specifier(declaration->base, entry.declarator, SpecifierKind::Tunable)) {
      outline.metaparameters.push_back({&entry, kernel});
    }
  }
}

class Outliner {
 public:
  explicit Outliner(const std::vector<const syntax::Statement*>& file) {
    for (const syntax::Statement* statement : file) {
      const std::size_t index = uses_.size();
      uses_.push_back(collect_names(*statement));
      for (const std::string_view name : declared_names(*statement)) declarations_[name].push_back(index);
      const syntax::Function* function = as_function(*statement);
      if (function == nullptr) continue;
      const std::string_view own_name = function->declarator.name.text;
      if (has_specifier(function->base, function->declarator, SpecifierKind::Kernel)) marked_.insert(own_name);
      // A name used before its function is declared means something else: a kernel may be named as a built-in is.
      for (const std::string_view name : uses_.back().outer) {
        if (name != own_name && declarations_.contains(name)) called_.insert(name);
      }
    }
  }

  bool is_kernel(const syntax::Function& function) const {
    const std::string_view name = function.declarator.name.text;
    if (function.body == nullptr) return false;
    return marked_.empty() ? could_be_kernel(function) && !called_.contains(name) : marked_.contains(name);
  }

  Outline::Kernel kernel(const syntax::Function& function, std::size_t index) const {
    Outline::Kernel kernel{&function, {}, uses_[index].inner};
    for (std::vector<std::size_t> pending = {index}; !pending.empty();) {
      const std::size_t user = pending.back();
      pending.pop_back();
      for (const std::string_view name : uses_[user].outer) {
        const auto found = declarations_.find(name);
        if (found == declarations_.end() || found->second.front() > user) continue;
        if (kernel.reaches.insert(name).second)
          pending.insert(pending.end(), found->second.begin(), found->second.end());
      }
    }
    return kernel;
  }

 private:
  std::vector<UsedNames> uses_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> declarations_;
  NameSet marked_;
  NameSet called_;
};

}  // namespace

bool has_specifier(const syntax::BaseType& base, const syntax::Declarator& declarator, SpecifierKind kind) {
  const auto among = [&](const syntax::Specifiers& specifiers) {
    return std::ranges::count(specifiers, kind, &syntax::Specifier::kind) > 0;
  };
  return among(base.specifiers) || among(declarator.trailing) ||
         std::ranges::any_of(declarator.pointers, among, &syntax::Pointer::specifiers);
}

Outline outline(const syntax::Tree& tree) {
  Outline outline;
  const auto add_to_library = [&](const syntax::Statement* statement) {
    for (const std::string_view name : declared_names(*statement)) outline.library.emplace(name, statement);
  };
  for (const syntax::Statement* statement : tree.library) add_to_library(statement);
  for (const syntax::Statement* statement : tree.file) {
    if (tree.sources().is_library(statement->range.begin)) {
      add_to_library(statement);
    } else {
      outline.file.push_back(statement);
    }
  }

  const Outliner outliner(outline.file);
  NameSet kernel_names;
  for (std::size_t index = 0; index < outline.file.size(); ++index) {
    add_metaparameters(outline, *outline.file[index], nullptr);
    const syntax::Function* function = as_function(*outline.file[index]);
    if (function == nullptr || !outliner.is_kernel(*function)) continue;
    if (!kernel_names.insert(function->declarator.name.text).second) continue;
    outline.kernels.push_back(outliner.kernel(*function, index));
    if (const auto* body = std::get_if<syntax::Block>(&function->body->node)) {
      for (const syntax::Statement* statement : body->statements) add_metaparameters(outline, *statement, function);
    }
  }
  return outline;
}

}  // namespace tilec::check
