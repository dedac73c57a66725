#include "frontend/syntax/expander.h"

#include <utility>

#include "frontend/syntax/diagnostics.h"
#include "frontend/syntax/lexer.h"

namespace tilec::syntax {
namespace {

using Role = Macro::Piece::Role;

bool is_place_macro(std::string_view name) { return name == "__FILE__" || name == "__LINE__"; }

Token invalid_token(Token place) {
  place.kind = Token::Kind::Invalid;
  place.text = "<error>";
  place.reported = true;
  return place;
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char character : text) {
    if (character == '"' || character == '\\' || character == '\n') result += '\\';
    result += character == '\n' ? 'n' : character;
  }
  return result;
}

}  // namespace

std::string spell(std::span<const Token> tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.follows_space && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

Expander::Expander(std::function<Token()> read_file, Storage& storage, Budget& budget,
                   support::Diagnostics& diagnostics)
    : read_file_(std::move(read_file)), storage_(storage), budget_(budget), diagnostics_(diagnostics) {}

void Expander::define(std::span<const Token> line) {
  const Token& name = line[0];
  if (!may_change(name)) return;
  Macro& macro = definitions_.emplace_back(read_macro(line, diagnostics_));
  const Macro* earlier = std::exchange(macros_[name.text], &macro);
  if (earlier != nullptr && earlier->is_sound && macro.is_sound && !same_definition(*earlier, macro)) {
    diagnostics_.report(diagnostic::kMacroRedefined, name.range(), name.text)
        .note_at(diagnostic::kMacroDefinedHere, earlier->name.range(), name.text);
  }
}

void Expander::undefine(const Token& name) {
  if (may_change(name)) macros_.erase(name.text);
}

bool Expander::is_defined(std::string_view name) const { return macros_.contains(name) || is_place_macro(name); }

bool Expander::may_change(const Token& name) {
  if (!is_place_macro(name.text) && !name.is("defined")) return true;
  diagnostics_.report(diagnostic::kReservedMacroName, name.range(), name.text);
  return false;
}

Macro* Expander::find(const Token& token) const {
  if (!token.is_word() || token.never_expands) return nullptr;
  const auto found = macros_.find(token.text);
  if (found == macros_.end()) return nullptr;
  // A library header means the same whatever the user has defined before including it.
  const support::Sources& sources = storage_.sources;
  const bool is_shielded = sources.is_library(token.location) && !sources.is_library(found->second->name.location);
  return is_shielded ? nullptr : found->second;
}

Token Expander::next() {
  while (true) {
    const Token name = read();
    if (!name.is_word() || name.never_expands) return name;
    if (in_condition_ && name.is("defined")) protect_operand_of_defined();
    if (is_place_macro(name.text)) return place_macro(name);
    Macro* macro = find(name);
    if (macro == nullptr || (macro->takes_arguments && !next_is_parenthesis())) return name;

    Token last = name;
    std::optional<std::vector<Argument>> arguments{std::in_place};
    if (macro->takes_arguments) arguments = read_arguments(*macro, name, last);
    if (!arguments || !macro->is_sound) return invalid_token(name);
    budget_.spend_work(name);
    const uint32_t expansion = storage_.sources.add_expansion({name.text, {name.location, last.end()}});
    std::vector<Token> tokens = substitute(*macro, *arguments, expansion);
    if (!tokens.empty()) tokens[0].follows_space = name.follows_space;
    push({std::move(tokens), macro}, name);
  }
}

std::vector<Token> Expander::expand(std::vector<Token> tokens) {
  if (tokens.empty()) return tokens;
  const Token first = tokens[0];
  push({std::move(tokens)}, first);
  std::vector<Token> result;
  for (Token token = next(); token.kind != Token::Kind::End; token = next()) result.push_back(token);
  replacements_.pop_back();
  return result;
}

std::vector<Token> Expander::expand_condition(std::vector<Token> tokens) {
  in_condition_ = true;
  tokens = expand(std::move(tokens));
  in_condition_ = false;
  return tokens;
}

void Expander::push(Replacement replacement, const Token& cause) {
  check_nesting(static_cast<int64_t>(replacements_.size()) + 1, "macro expansions", cause.range(), diagnostics_);
  if (replacement.macro != nullptr) replacement.macro->is_active = true;
  replacements_.push_back(std::move(replacement));
}

void Expander::pop_finished() {
  while (!replacements_.empty()) {
    const Replacement& top = replacements_.back();
    if (top.macro == nullptr || top.at < top.tokens.size()) return;
    top.macro->is_active = false;
    replacements_.pop_back();
  }
}

Token Expander::read() {
  pop_finished();
  if (replacements_.empty()) return file_lookahead_ ? *std::exchange(file_lookahead_, std::nullopt) : read_file_();
  Replacement& top = replacements_.back();
  if (top.at == top.tokens.size()) return {};
  Token token = top.tokens[top.at++];
  if (const Macro* macro = find(token); macro != nullptr && macro->is_active) token.never_expands = true;
  return token;
}

bool Expander::next_is_parenthesis() {
  pop_finished();
  if (replacements_.empty()) {
    if (!file_lookahead_) file_lookahead_ = read_file_();
    return file_lookahead_->is("(");
  }
  const Replacement& top = replacements_.back();
  return top.at < top.tokens.size() && top.tokens[top.at].is("(");
}

void Expander::protect_operand_of_defined() {
  const size_t skipped = next_is_parenthesis() ? 1 : 0;
  Replacement& top = replacements_.back();
  if (top.at + skipped < top.tokens.size()) top.tokens[top.at + skipped].never_expands = true;
}

Token Expander::place_macro(const Token& name) {
  const support::SourcePosition position = storage_.sources.position(name.location);
  std::string text = name.is("__LINE__") ? std::to_string(position.line) : '"' + escaped(position.file) + '"';
  return make_token(std::move(text), name).value_or(name);
}

std::optional<std::vector<Expander::Argument>> Expander::read_arguments(const Macro& macro, const Token& name,
                                                                        Token& last) {
  read();
  std::vector<Argument> arguments(1);
  int parentheses = 0;
  int brackets = 0;
  for (last = read(); parentheses > 0 || !last.is(")"); last = read()) {
    if (last.kind == Token::Kind::End) {
      auto report = diagnostics_.report(diagnostic::kOpenMacroCall, name.range(), name.text);
      // The rest of the file went into the arguments.
      if (replacements_.empty()) report.halt();
      return std::nullopt;
    }
    budget_.spend_token(last);
    if (last.is("(") || last.is(")")) parentheses += last.is("(") ? 1 : -1;
    if (parentheses == 0 && last.is("[")) ++brackets;
    if (parentheses == 0 && brackets > 0 && last.is("]")) --brackets;
    const bool in_variadic_part = macro.is_variadic && arguments.size() == macro.parameters.size();
    if (last.is(",") && parentheses == 0 && brackets == 0 && !in_variadic_part) {
      arguments.emplace_back();
    } else {
      arguments.back().written.push_back(last);
    }
  }
  if (macro.is_sound && !check_count(macro, arguments, {name.location, last.end()})) return std::nullopt;
  return arguments;
}

bool Expander::check_count(const Macro& macro, std::vector<Argument>& arguments, support::SourceRange use) {
  const size_t needed = macro.parameters.size() - (macro.is_variadic ? 1 : 0);
  if (macro.parameters.empty() && arguments.size() == 1 && arguments[0].written.empty()) arguments.clear();
  if (macro.is_variadic && arguments.size() == needed) arguments.emplace_back();
  if (arguments.size() == macro.parameters.size()) return true;
  diagnostics_
      .report(diagnostic::kMacroArgumentCount, use, macro.name.text, macro.is_variadic ? "at least " : "", needed,
              needed == 1 ? "" : "s", arguments.size())
      .note_at(diagnostic::kMacroDefinedHere, macro.name.range(), macro.name.text);
  return false;
}

std::span<const Token> Expander::expanded(Argument& argument) {
  if (!argument.expanded) argument.expanded = expand(argument.written);
  return *argument.expanded;
}

std::vector<Token> Expander::substitute(const Macro& macro, std::vector<Argument>& arguments, uint32_t expansion) {
  std::vector<Token> result;
  // The `##` that waits for its right operand, and whether its left one is an empty argument.
  std::optional<Token> pasting;
  bool left_is_empty = true;
  const auto append = [&](std::span<const Token> tokens, const Token& place) {
    budget_.spend_work(place);
    for (size_t at = 0; at < tokens.size(); ++at) {
      if (&tokens[at] != &place) budget_.spend_work(tokens[at]);
      if (at == 0 && pasting && !left_is_empty) {
        result.back() = paste(result.back(), tokens[0], *pasting);
        continue;
      }
      result.push_back(tokens[at]);
      if (at == 0) result.back().follows_space = place.follows_space;
    }
    left_is_empty = tokens.empty() && (!pasting || left_is_empty);
    pasting.reset();
  };

  for (size_t at = 0; at < macro.body.size(); ++at) {
    const Macro::Piece& piece = macro.body[at];
    Token token = piece.token;
    token.location.expansion = expansion;
    if (piece.role == Role::Stringize) token = stringize(arguments[piece.index].written, token);
    if (piece.role == Role::Plain || piece.role == Role::Stringize) {
      append({&token, 1}, token);
    } else if (piece.role == Role::Parameter) {
      Argument& argument = arguments[piece.index];
      const bool is_pasted = pasting || (at + 1 < macro.body.size() && macro.body[at + 1].role == Role::Paste);
      // GCC's `, ## __VA_ARGS__` joins nothing, but drops the comma if there are no such arguments.
      if (pasting && !left_is_empty && result.back().is(",") && macro.is_variadic && &argument == &arguments.back()) {
        if (argument.written.empty()) result.pop_back();
        pasting.reset();
      }
      append(is_pasted ? argument.written : expanded(argument), token);
    } else if (piece.role == Role::OptionBegin && expanded(arguments.back()).empty()) {
      append({}, token);
      at = piece.index;
    } else {
      budget_.spend_work(token);
      if (piece.role == Role::Paste) pasting = token;
    }
  }
  return result;
}

Token Expander::stringize(std::span<const Token> tokens, const Token& place) {
  std::string text = "\"";
  for (const Token& token : tokens) {
    budget_.spend_work(token);
    if (token.follows_space && &token != tokens.data()) text += ' ';
    text += token.kind == Token::Kind::Stray ? std::string(token.text) : escaped(token.text);
  }
  const std::optional<Token> string = make_token(text + '"', place);
  if (string && string->kind == Token::Kind::String) return *string;
  diagnostics_.report(diagnostic::kBadEscape, place.range(), "\\");
  return invalid_token(place);
}

Token Expander::paste(const Token& left, const Token& right, const Token& place) {
  if (left.reported || right.reported) return invalid_token(place);
  std::optional<Token> token = make_token(std::string(left.text).append(right.text), place);
  if (token && token->kind != Token::Kind::OpenComment) {
    token->follows_space = left.follows_space;
    return *token;
  }
  diagnostics_.report(diagnostic::kBadPaste, place.range(), left.text, right.text);
  return invalid_token(place);
}

std::optional<Token> Expander::make_token(std::string text, const Token& place) {
  budget_.spend_building(text.size(), place.range());
  const std::vector<Token> tokens = lex_at(storage_.keep(std::move(text)), place, storage_);
  return tokens.size() == 1 ? std::optional(tokens[0]) : std::nullopt;
}

}  // namespace tilec::syntax
