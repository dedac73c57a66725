#include "frontend/syntax/macro.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "frontend/syntax/diagnostics.h"

namespace tilec::syntax {
namespace {

using Role = Macro::Piece::Role;

class MacroReader {
 public:
  MacroReader(std::span<const Token> line, support::Diagnostics& diagnostics)
      : line_(line), diagnostics_(diagnostics), macro_{.name = line[0]} {}

  Macro read() && {
    macro_.takes_arguments = next_is("(") && !line_[at_].follows_space;
    macro_.is_sound = (!macro_.takes_arguments || read_parameters()) && read_body();
    return std::move(macro_);
  }

 private:
  bool next_is(std::string_view text) const { return at_ < line_.size() && line_[at_].is(text); }
  bool take(std::string_view text) {
    const bool found = next_is(text);
    at_ += found ? 1 : 0;
    return found;
  }

  template <int Arguments>
  bool fail(const support::DiagnosticKind<Arguments>& kind, size_t at, const auto&... arguments) {
    const Token& token = line_[std::min(at, line_.size() - 1)];
    if (!token.reported) diagnostics_.report(kind, token.range(), arguments...);
    return false;
  }

  bool read_parameters() {
    take("(");
    if (take(")")) return true;
    do {
      std::string_view name = "__VA_ARGS__";
      if (at_ < line_.size() && line_[at_].is_word()) {
        name = line_[at_++].text;
      } else if (!next_is("...")) {
        return fail(diagnostic::kBadMacroParameters, at_, "a name");
      }
      if (!indices_.emplace(name, macro_.parameters.size()).second) {
        return fail(diagnostic::kRepeatedMacroParameter, at_ - 1, name);
      }
      macro_.parameters.push_back(name);
      macro_.is_variadic = take("...");
    } while (!macro_.is_variadic && take(","));
    return take(")") || fail(diagnostic::kBadMacroParameters, at_, macro_.is_variadic ? "')'" : "',' or ')'");
  }

  std::optional<uint32_t> parameter(size_t at) const {
    if (at == line_.size()) return std::nullopt;
    const auto found = indices_.find(line_[at].text);
    return found == indices_.end() ? std::nullopt : std::optional(found->second);
  }

  bool read_body() {
    while (at_ < line_.size()) {
      if (!read_piece()) return false;
    }
    return !option_ || fail(diagnostic::kBadVariadicOption, at_);
  }

  bool read_piece() {
    const size_t here = at_++;
    Macro::Piece piece{line_[here]};
    if (const std::optional<uint32_t> index = parameter(here)) {
      piece = {line_[here], Role::Parameter, *index};
    } else if (piece.token.is("#") && macro_.takes_arguments) {
      if (!parameter(at_)) return fail(diagnostic::kStringizeNeedsParameter, here);
      piece = {line_[here], Role::Stringize, *parameter(at_++)};
    } else if (piece.token.is("##")) {
      if (macro_.body.empty() || at_ == line_.size()) return fail(diagnostic::kPasteAtEnd, here);
      piece.role = Role::Paste;
    } else if (!macro_.is_variadic && (piece.token.is("__VA_ARGS__") || piece.token.is("__VA_OPT__"))) {
      return fail(diagnostic::kNotVariadic, here, piece.token.text);
    } else if (piece.token.is("__VA_OPT__")) {
      if (option_ || !take("(")) return fail(diagnostic::kBadVariadicOption, here);
      piece.role = Role::OptionBegin;
      option_ = macro_.body.size();
      option_depth_ = 1;
    } else if (option_ && piece.token.is("(")) {
      ++option_depth_;
    } else if (option_ && piece.token.is(")") && --option_depth_ == 0) {
      piece.role = Role::OptionEnd;
      macro_.body[*option_].index = static_cast<uint32_t>(macro_.body.size());
      option_.reset();
    }
    macro_.body.push_back(piece);
    return true;
  }

  std::span<const Token> line_;
  support::Diagnostics& diagnostics_;
  Macro macro_;
  size_t at_ = 1;
  std::unordered_map<std::string_view, uint32_t> indices_;
  /// The piece that begins the `__VA_OPT__` being read, and how many parentheses are open in it.
  std::optional<size_t> option_;
  int option_depth_ = 0;
};

}  // namespace

Macro read_macro(std::span<const Token> line, support::Diagnostics& diagnostics) {
  return MacroReader(line, diagnostics).read();
}

bool same_definition(const Macro& first, const Macro& second) {
  const auto same_piece = [&](const Macro::Piece& a, const Macro::Piece& b) {
    const bool leads = &a == first.body.data();
    return a.token.text == b.token.text && a.index == b.index &&
           (leads || a.token.follows_space == b.token.follows_space);
  };
  return first.takes_arguments == second.takes_arguments && first.is_variadic == second.is_variadic &&
         first.parameters == second.parameters && std::ranges::equal(first.body, second.body, same_piece);
}

}  // namespace tilec::syntax
