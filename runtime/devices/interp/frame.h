#pragma once
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "ir/float_format.h"
#include "runtime/devices/interp/plan.h"

namespace tilec::devices::interp {

/// One element of any type: its bits, zero-extended. An i32 may also carry kWrapped.
using Word = std::uint64_t;

/// Marks an i32 that `add`, `sub` or `mul` made by wrapping, or from one so marked, for the report of a fault.
inline constexpr Word kWrapped = Word{1} << 32;

/// Reads and makes the words of one element type.
class Codec {
 public:
  explicit Codec(ir::Element element) : element_(element), spare_(64 - ir::bit_width(element)) {}

  int width() const { return 64 - spare_; }
  Word cut(Word word) const { return word << spare_ >> spare_; }
  std::int64_t as_signed(Word word) const { return static_cast<std::int64_t>(word << spare_) >> spare_; }
  Word sign_bit() const { return Word{1} << (width() - 1); }
  /// What an operation gives where the language leaves the value unspecified. As a float it is a NaN, which shows.
  Word unspecified() const { return cut(~Word{0}); }

  double as_double(Word word) const {
    if (element_ == ir::Element::F32) return std::bit_cast<float>(static_cast<std::uint32_t>(word));
    return support::decode_float(ir::float_format(element_), word);
  }

  Word from_double(double value) const {
    if (element_ == ir::Element::F32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return support::encode_float(ir::float_format(element_), value);
  }

 private:
  ir::Element element_;
  int spare_;
};

/// The words of a running program.
class Frame {
 public:
  explicit Frame(const Plan& plan) : words_(std::make_unique_for_overwrite<Word[]>(plan.word_count)) {}

  std::span<Word> operator[](const Slot& slot) const { return {&words_[slot.offset], slot.size}; }
  Word& scalar(const Slot& slot) const { return words_[slot.offset]; }

  /// No slot of `from` overlaps one of `to`.
  void copy(std::span<const Slot> from, std::span<const Slot> to) const {
    for (std::size_t k = 0; k < from.size(); ++k) std::ranges::copy((*this)[from[k]], (*this)[to[k]].begin());
  }

 private:
  std::unique_ptr<Word[]> words_;
};

}  // namespace tilec::devices::interp
