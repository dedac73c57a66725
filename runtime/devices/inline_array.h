#pragma once
#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace tilec::devices {

/// Working space for one launch, with a word or so for each argument. It is on the stack unless the kernel has an
/// extraordinary number of them. The elements start with no value.
template <typename T, std::size_t kInlineCount = 128>
class InlineArray {
 public:
  explicit InlineArray(std::size_t count)
      : overflow_(count > kInlineCount ? count : 0),
        elements_(count > kInlineCount ? overflow_.data() : inline_.data(), count) {}
  InlineArray(const InlineArray&) = delete;
  InlineArray& operator=(const InlineArray&) = delete;
  ~InlineArray() = default;

  T& operator[](std::size_t index) { return elements_[index]; }
  std::span<T> span() { return elements_; }

 private:
  std::array<T, kInlineCount> inline_;
  std::vector<T> overflow_;
  std::span<T> elements_;
};

}  // namespace tilec::devices
