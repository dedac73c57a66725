#pragma once
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontend/syntax/parse.h"

namespace tilec::check {

using NameSet = std::unordered_set<std::string_view>;

/// What is known of a file from its names alone, whatever the metaparameters are.
struct Outline {
  struct Kernel {
    const syntax::Function* function = nullptr;
    /// The names in its text that are not its own, with those in the file-scope declarations that they lead to.
    NameSet reaches;
    /// Of its parameters and its own metaparameters, those that its text names.
    std::unordered_set<const syntax::Declarator*> mentions;
  };
  /// A `tunable` declarator.
  struct Metaparameter {
    const syntax::InitDeclarator* declarator = nullptr;
    /// Null at file scope.
    const syntax::Function* kernel = nullptr;

    std::string_view name() const { return declarator->declarator.name.text; }
  };

  /// The user's file-scope declarations, in order.
  std::vector<const syntax::Statement*> file;
  /// The library's, and those of its headers that the file includes, by each name that they declare.
  std::unordered_map<std::string_view, const syntax::Statement*> library;
  std::vector<Kernel> kernels;
  std::vector<Metaparameter> metaparameters;
};

Outline outline(const syntax::Tree& tree);

/// Whether a specifier of this kind stands anywhere in the declaration.
bool has_specifier(const syntax::BaseType& base, const syntax::Declarator& declarator, syntax::Specifier::Kind kind);

}  // namespace tilec::check
