#include "frontend/syntax/parse.h"

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <utility>

#include "frontend/syntax/budget.h"
#include "frontend/syntax/includes.h"
#include "frontend/syntax/preprocessor.h"
#include "frontend/syntax/recovery.h"
#include "frontend/syntax/scopes.h"
#include "frontend/syntax/storage.h"
#include "frontend/syntax/token_feed.h"
#include "frontend/syntax/tree_builder.h"
#include "grammar/parser.h"
#include "support/error.h"

namespace tilec::syntax {
namespace {

/// 128-bit FNV-1a. A value that no byte has ends each token.
std::string digest(std::span<const Token> tokens) {
  using Hash = unsigned __int128;
  constexpr Hash kPrime = (Hash{1} << 88) + 0x13B;
  constexpr unsigned kEndOfToken = 0x100;
  Hash hash = Hash{0x6C62272E07BB0142} << 64 | 0x62B821756295C58D;
  for (const Token& token : tokens) {
    for (const char byte : token.text) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
    hash = (hash ^ kEndOfToken) * kPrime;
  }
  return fmt::format("{:016x}{:016x}", static_cast<uint64_t>(hash >> 64), static_cast<uint64_t>(hash));
}

void parse_tokens(std::vector<Token> tokens, Scopes& scopes, Storage& storage, support::Diagnostics& diagnostics,
                  std::vector<const Statement*>& items) {
  TokenFeed feed(std::move(tokens), scopes, storage, diagnostics);
  TreeBuilder tree(feed, storage, diagnostics, items);
  Recovery recovery(feed, tree, diagnostics);
  support::require(Parser(feed, tree, recovery).parse() == 0, "the parser did not recover from an error");
}

void parse_library(const ParseOptions& options, Scopes& scopes, Storage& storage, Tree& tree) {
  // The library takes nothing from the user's allowance.
  Budget budget(tree.diagnostics);
  Includes includes(options, storage.sources, budget, tree.diagnostics);
  const MacroDefinition target{options.target_macro};
  for (const LibraryFile& part : options.library) {
    const auto& file = storage.sources.add_file(std::string(part.name), std::string(part.text), true);
    Preprocessed preprocessed = preprocess(file, {&target, 1}, includes, storage, budget, tree.diagnostics);
    parse_tokens(std::move(preprocessed.tokens), scopes, storage, tree.diagnostics, tree.library);
  }
}

}  // namespace

Tree parse(std::string name, std::string_view bytes, const ParseOptions& options) {
  const auto storage = std::make_shared<Storage>();
  Tree tree{.diagnostics = support::Diagnostics(storage->sources), .storage = storage};
  Scopes scopes;
  for (const std::string_view type : options.predeclared_types) scopes.declare(type, Scopes::Meaning::Type);
  std::vector<MacroDefinition> macros = options.macros;
  macros.insert(macros.begin(), {options.target_macro});

  Budget budget(tree.diagnostics);
  Includes includes(options, storage->sources, budget, tree.diagnostics);
  try {
    parse_library(options, scopes, *storage, tree);
    const auto& file = includes.add_main_file(std::move(name), bytes);
    Preprocessed preprocessed = preprocess(file, macros, includes, *storage, budget, tree.diagnostics);
    tree.undefined_in_conditions = std::move(preprocessed.undefined_in_conditions);
    tree.token_digest = digest(preprocessed.tokens);
    parse_tokens(std::move(preprocessed.tokens), scopes, *storage, tree.diagnostics, tree.file);
  } catch (const support::Halt&) {
    tree.complete = false;
  }
  tree.files_read = includes.files_read();
  return tree;
}

}  // namespace tilec::syntax
