#pragma once
#include <cstddef>

namespace tilec::devices::cpu {

/// One thread's memory for the tiles of the program that it runs. It only grows.
class ScratchMemory {
 public:
  ScratchMemory() = default;
  ScratchMemory(const ScratchMemory&) = delete;
  ScratchMemory& operator=(const ScratchMemory&) = delete;
  ~ScratchMemory();

  /// Loses the contents if it grows. Throws support::UserError if there is no such memory.
  void reserve(std::size_t bytes);
  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace tilec::devices::cpu
