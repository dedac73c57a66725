#pragma once
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "frontend/syntax/token.h"
#include "support/diagnostics.h"

namespace tilec::syntax {

/// A `#define`, read once into the form that expansion wants.
struct Macro {
  struct Piece {
    enum class Role : uint8_t {
      Plain,
      /// `index` is the parameter's.
      Parameter,
      Stringize,
      Paste,
      /// `__VA_OPT__(`; `index` is that of the piece which ends it.
      OptionBegin,
      OptionEnd,
    };
    Token token;
    Role role = Role::Plain;
    uint32_t index = 0;
  };

  Token name;
  bool takes_arguments = false;
  /// Then the last parameter stands for the `...`.
  bool is_variadic = false;
  std::vector<std::string_view> parameters;
  std::vector<Piece> body;
  /// False if the definition had an error; each use then gives an `Invalid` token.
  bool is_sound = true;
  /// Its expansion is being read, so its name is not replaced.
  bool is_active = false;
};

/// Reads a definition. `line` starts with the macro's name.
Macro read_macro(std::span<const Token> line, support::Diagnostics& diagnostics);

/// Whether one may follow the other with no `#undef` (C17 6.10.3).
bool same_definition(const Macro& first, const Macro& second);

}  // namespace tilec::syntax
