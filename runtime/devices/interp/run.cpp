#include "runtime/devices/interp/run.h"

#include <map>
#include <string_view>

#include "ir/verifier.h"
#include "runtime/devices/interp/interpreter.h"
#include "support/error.h"

namespace tilec::devices::interp {

std::string run(const ir::Function& function, const std::vector<Argument>& arguments,
                std::array<std::uint32_t, 3> grid) {
  ir::verify(function);
  support::require(arguments.size() == function.parameters.size(), "a launch needs one argument per parameter");
  std::vector<std::uint64_t> bits;
  std::map<Address, Region> buffers;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    bits.push_back(arguments[k].bits);
    if (const auto bytes = arguments[k].buffer_bytes) {
      buffers.try_emplace(bits[k], Region{bits[k], *bytes, function.parameters[k].name});
    }
  }
  std::vector<Region> regions;
  for (const auto& [address, region] : buffers) regions.push_back(region);

  std::string printed;
  const auto print = [&](std::string_view text) { printed += text; };
  interpret(make_plan(function), {.grid = grid, .arguments = bits, .regions = regions, .print = print});
  return printed;
}

}  // namespace tilec::devices::interp
