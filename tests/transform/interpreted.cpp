#include "tests/transform/interpreted.h"

#include <algorithm>
#include <memory>
#include <span>

#include "ir/rewrite.h"
#include "ir/verifier.h"
#include "runtime/devices/interp/device.h"

namespace tilec::tests {

void interpret(const ir::Function& function, const std::vector<Words*>& buffers, const Words& scalars,
               std::uint32_t programs) {
  ir::verify(function);
  const auto device = devices::interp::open_device({});
  std::vector<devices::Region> regions;
  std::vector<devices::Address> addresses;
  for (const Words* buffer : buffers) {
    const auto bytes = std::as_bytes(std::span(*buffer));
    addresses.push_back(bytes.empty() ? 0 : device->allocate(bytes.size()));
    if (bytes.empty()) continue;
    device->write(addresses.back(), bytes, nullptr);
    regions.push_back({addresses.back(), bytes.size()});
  }
  std::ranges::sort(regions, {}, &devices::Region::address);

  std::vector<std::uint64_t> arguments;
  auto address = addresses.begin();
  auto scalar = scalars.begin();
  for (const ir::Parameter& parameter : function.parameters) {
    const int spare = 64 - ir::bit_width(parameter.type.element);
    arguments.push_back(parameter.pointee ? *address++ : static_cast<std::uint64_t>(*scalar++) << spare >> spare);
  }
  device->load({.function = std::make_shared<ir::Function>(ir::clone(function))})
      ->launch({.grid = {programs, 1, 1}, .arguments = arguments, .regions = regions});

  for (std::size_t k = 0; k < buffers.size(); ++k) {
    const auto bytes = std::as_writable_bytes(std::span(*buffers[k]));
    if (bytes.empty()) continue;
    device->read(bytes, addresses[k], nullptr);
    device->free(addresses[k], bytes.size());
  }
}

std::size_t count_operations(const ir::Function& function, ir::Opcode opcode) {
  std::size_t count = 0;
  ir::walk(function.body, [&](const ir::Op& op) { count += op.opcode == opcode ? 1 : 0; });
  return count;
}

}  // namespace tilec::tests
