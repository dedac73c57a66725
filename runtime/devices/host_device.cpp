#include "runtime/devices/host_device.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <limits>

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
/// Each takes up to three of the 65,530 mappings that Linux usually allows a process, and at least a page of memory.
constexpr std::size_t kMostGuarded = 4096;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

/// Where a buffer lies in a mapping that has a spare page at each end. It ends as near the last as it can.
struct Placement {
  explicit Placement(std::size_t bytes)
      : page(sysconf(_SC_PAGESIZE)),
        inner(round_up(bytes, page)),
        whole(inner + (2 * page)),
        offset(page + inner - round_up(bytes, kAllocationAlignment)) {}

  std::size_t page;
  std::size_t inner;
  std::size_t whole;
  std::size_t offset;
};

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
  const std::size_t rounded = round_up(bytes, kAllocationAlignment);
  void* memory = std::aligned_alloc(kAllocationAlignment, rounded);
  return memory == nullptr ? nullptr : std::memset(memory, 0, rounded);
}

void* allocate_mapped(std::size_t bytes, bool is_guarded) {
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) return nullptr;
  const Placement placement(bytes);
  auto* pages = static_cast<std::byte*>(map_pages(0, placement.whole));
  if (pages == nullptr) return nullptr;
  // Rows of a large matrix lie pages apart, and huge pages keep a tile of them within the TLB's reach.
  if (bytes >= kMappedBytes) madvise(pages, placement.whole, MADV_HUGEPAGE);
  // If the process has run out of mappings these fail, and the buffer is still usable.
  if (is_guarded) {
    mprotect(pages, placement.page, PROT_NONE);
    mprotect(pages + placement.page + placement.inner, placement.page, PROT_NONE);
  }
  return pages + placement.offset;
}

}  // namespace

void* HostDevice::allocate_unchecked(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const bool is_guarded = guarded_.size() < kMostGuarded;
  void* memory = is_guarded || bytes >= kMappedBytes ? allocate_mapped(bytes, is_guarded) : allocate_small(bytes);
  if (memory != nullptr && is_guarded) guarded_.insert(std::bit_cast<Address>(memory));
  return memory;
}

Address HostDevice::allocate(std::size_t bytes) {
  const std::size_t size = std::max<std::size_t>(bytes, 1);
  void* memory = info().is_checking ? map_spaced_pages(size) : allocate_unchecked(size);
  if (memory == nullptr) throw support::UserError(fmt::format("out of memory: cannot allocate {} bytes", bytes));
  return std::bit_cast<Address>(memory);
}

void HostDevice::free(Address address, std::size_t bytes) noexcept {
  const std::size_t size = std::max<std::size_t>(bytes, 1);
  if (info().is_checking) {
    munmap(std::bit_cast<void*>(address), size);
    return;
  }
  std::unique_lock lock(mutex_);
  const bool is_mapped = guarded_.erase(address) > 0 || size >= kMappedBytes;
  lock.unlock();
  if (is_mapped) {
    const Placement placement(size);
    munmap(std::bit_cast<void*>(address - placement.offset), placement.whole);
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
