#include "runtime/devices/host_device.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "support/error.h"

namespace tilec::devices {
namespace {

/// An `int` index reaches 2^31 elements each way, so this keeps apart buffers with elements of up to 64 bytes.
constexpr Address kSpacing = Address{1} << 38;
/// A stretch of the address space that neither Linux nor the address sanitizer uses.
constexpr Address kFirstSpaced = Address{0x2000} << 32;
constexpr Address kLastSpaced = Address{0x4f00} << 32;
/// From this size on, memory comes as fresh pages, which cost nothing until they are touched.
constexpr std::size_t kMappedBytes = std::size_t{1} << 20;

/// `where` is a wish: if it is taken, the system picks another place.
void* map_pages(Address where, std::size_t bytes) {
  void* pages = mmap(std::bit_cast<void*>(where), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

/// The address space itself records which places are taken, so all devices in the process keep apart.
void* map_spaced_pages(std::size_t bytes) {
  for (Address where = kFirstSpaced; where < kLastSpaced; where += kSpacing) {
    void* pages = map_pages(where, bytes);
    if (pages == nullptr || std::bit_cast<Address>(pages) == where) return pages;
    munmap(pages, bytes);
  }
  return map_pages(0, bytes);
}

void* allocate_small(std::size_t bytes) {
  const std::size_t rounded = (bytes + kAllocationAlignment - 1) / kAllocationAlignment * kAllocationAlignment;
  void* memory = std::aligned_alloc(kAllocationAlignment, rounded);
  return memory == nullptr ? nullptr : std::memset(memory, 0, rounded);
}

void* allocate_large(std::size_t bytes) {
  void* pages = map_pages(0, bytes);
  // Rows of a large matrix lie pages apart, and huge pages keep a tile of them within the TLB's reach.
  if (pages != nullptr) madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

}  // namespace

Address HostDevice::allocate(std::size_t bytes) {
  const std::size_t size = std::max<std::size_t>(bytes, 1);
  void* memory = nullptr;
  if (info().is_checking) {
    memory = map_spaced_pages(size);
  } else {
    memory = size < kMappedBytes ? allocate_small(size) : allocate_large(size);
  }
  if (memory == nullptr) throw support::UserError(fmt::format("out of memory: cannot allocate {} bytes", bytes));
  return std::bit_cast<Address>(memory);
}

void HostDevice::free(Address address, std::size_t bytes) noexcept {
  if (info().is_checking || bytes >= kMappedBytes) {
    munmap(std::bit_cast<void*>(address), std::max<std::size_t>(bytes, 1));
  } else {
    std::free(std::bit_cast<void*>(address));
  }
}

void HostDevice::write(Address to, std::span<const std::byte> from, Stream /*stream*/) {
  std::ranges::copy(from, std::bit_cast<std::byte*>(to));
}

void HostDevice::read(std::span<std::byte> to, Address from, Stream /*stream*/) {
  std::copy_n(std::bit_cast<const std::byte*>(from), to.size(), to.begin());
}

double HostDevice::time(const std::function<void()>& work, Stream /*stream*/) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace tilec::devices
