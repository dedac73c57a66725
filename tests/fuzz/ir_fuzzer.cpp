// The reader of IR text: any text is refused with its place, or gives IR that prints and reads back to the same.
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "ir/printer.h"
#include "ir/reader.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace ir = tilec::ir;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::string printed;
  try {
    printed = ir::print(ir::read_module(text, "k.tir"));
  } catch (const tilec::support::SourceError&) {
    return 0;
  }
  tilec::support::require(ir::print(ir::read_module(printed, "k.tir")) == printed, "IR did not read back the same");
  return 0;
}
