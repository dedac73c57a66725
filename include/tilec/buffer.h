#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tilec/export.h"

namespace tilec {

namespace runtime {
class Allocation;
}

/// Device memory that someone else owns, with its size: `count` elements, or bytes for `void`.
template <typename T>
struct Span {
  T* pointer = nullptr;
  std::size_t count = 0;
};

template <typename T, typename Count>
Span(T*, Count) -> Span<T>;

/// The bytes behind a Buffer. They are freed with the last copy of the handle.
class TILEC_API Memory {
 public:
  Memory() = default;
  explicit Memory(std::shared_ptr<const runtime::Allocation> allocation);

  /// An address on the device, aligned to 256 bytes.
  void* data() const { return allocation_ ? data_ : nullptr; }
  std::size_t size() const { return allocation_ ? size_ : 0; }

  /// Both wait for every launch on the device, and have finished when they return.
  void write(std::span<const std::byte> from, std::size_t offset = 0) const;
  void read(std::span<std::byte> to, std::size_t offset = 0) const;

  const runtime::Allocation* allocation() const { return allocation_.get(); }

 private:
  std::shared_ptr<const runtime::Allocation> allocation_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// An array on a device, made by Device::allocate or Device::upload. A Buffer<std::byte> suits a pointer of any type.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "a buffer's elements are copied as bytes");

 public:
  Buffer() = default;
  explicit Buffer(Memory memory) : memory_(std::move(memory)) {}

  T* data() const { return static_cast<T*>(memory_.data()); }
  std::size_t size() const { return memory_.size() / sizeof(T); }
  const Memory& memory() const { return memory_; }

  /// Both wait for every launch on the device. `first` counts elements.
  void upload(std::span<const T> from, std::size_t first = 0) const {
    memory_.write(std::as_bytes(from), first * sizeof(T));
  }
  void download(std::span<T> to, std::size_t first = 0) const {
    memory_.read(std::as_writable_bytes(to), first * sizeof(T));
  }

  std::vector<T> download() const {
    // A vector of bool packs its elements into bits.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>> elements(size());
    memory_.read(std::as_writable_bytes(std::span(elements)));
    if constexpr (std::is_same_v<T, bool>) {
      return std::vector<bool>(elements.begin(), elements.end());
    } else {
      return elements;
    }
  }

 private:
  Memory memory_;
};

}  // namespace tilec
