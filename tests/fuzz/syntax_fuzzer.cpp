// The preprocessor and the parser alone. With no library to parse, this runs many times faster than source_fuzzer.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "frontend/syntax/parse.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace syntax = tilec::syntax;
  using tilec::support::require;
  const std::string_view text(reinterpret_cast<const char*>(data), size);

  const syntax::Tree tree = syntax::parse("k.tl", text,
                                          {.macros = {{"TM", "64"}},
                                           .includes = {{"step.tl", "#pragma once\nx += TM;"}},
                                           .library_headers = {{"cuda.tl", ""}},
                                           .read_files = false,
                                           .predeclared_types = {"half", "uint"}});
  const auto is_invalid = [](const syntax::Statement* item) {
    return std::holds_alternative<syntax::Invalid>(item->node);
  };
  const bool lost_text = !tree.complete || std::ranges::any_of(tree.file, is_invalid);
  require(!lost_text || tree.diagnostics.has_errors(), "text was skipped in silence");
  require(tree.diagnostics.render().find('\0') == std::string::npos, "a report has a NUL");
  return 0;
}
