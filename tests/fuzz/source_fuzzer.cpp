// The whole front end: any text gives diagnostics, or IR that verifies. Whatever is thrown here is a bug.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "frontend/frontend.h"
#include "ir/verifier.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const tilec::frontend::Program program("k.tl", text, {.read_files = false});
  const tilec::frontend::Compilation compilation = program.instantiate_all({});
  tilec::support::require(compilation.diagnostics.render().empty() == compilation.diagnostics.all().empty(),
                          "diagnostics were not shown");
  for (const tilec::ir::Function& function : compilation.functions) {
    tilec::ir::verify(function, tilec::ir::Dialect::Stable);
  }
  return 0;
}
