#pragma once
#include <span>
#include <string_view>

/// The part of the language that is written in the language. Its declarations are checked when first used, so they
/// cost a kernel nothing until then. Names that start with `__builtin_` are the library's alone.
///
/// Parameters are `auto`, so that a call with tiles is never a per-element call, which would obey the mask. A call
/// whose body comes to `return` of a constant is a constant. A `static_assert` here is an error at the user's call.
namespace tilec::stdlib {

struct File {
  std::string_view name;
  std::string_view text;
};

/// What every source sees, in order.
std::span<const File> prelude();
/// What a source may `#include`.
std::span<const File> headers();

/// The file whose functions are reductions: a mask does not line up with a load in their arguments.
inline constexpr std::string_view kReductionsFile = "reductions.tl";

}  // namespace tilec::stdlib
