#include "tilec/buffer.h"

#include <fmt/format.h>

#include <bit>
#include <optional>

#include "runtime/device_state.h"
#include "runtime/exceptions.h"
#include "tilec/error.h"

namespace tilec {
namespace {

void check_range(std::size_t offset, std::size_t bytes, std::size_t size) {
  if (offset > size || bytes > size - offset) {
    throw Error(fmt::format("cannot copy {} bytes at byte {} of a buffer of {} bytes", bytes, offset, size));
  }
}

}  // namespace

Memory::Memory(std::shared_ptr<const runtime::Allocation> allocation)
    : allocation_(std::move(allocation)),
      data_(std::bit_cast<void*>(allocation_->address())),
      size_(allocation_->bytes()) {}

void Memory::write(std::span<const std::byte> from, std::size_t offset) const {
  check_range(offset, from.size(), size());
  if (!allocation_) return;
  runtime::with_public_errors([&] {
    devices::Device& device = allocation_->device().device();
    device.synchronize(std::nullopt);
    device.write(allocation_->address() + offset, from, nullptr);
  });
}

void Memory::read(std::span<std::byte> to, std::size_t offset) const {
  check_range(offset, to.size(), size());
  if (!allocation_) return;
  runtime::with_public_errors([&] {
    devices::Device& device = allocation_->device().device();
    device.synchronize(std::nullopt);
    device.read(to, allocation_->address() + offset, nullptr);
  });
}

}  // namespace tilec
