#include "tests/runtime/allocation_count.h"

#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::int64_t& counter() {
  thread_local std::int64_t count = 0;
  return count;
}

}  // namespace

std::int64_t tilec::test::allocation_count() { return counter(); }

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++counter();
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(std::size_t bytes) {
  void* memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
