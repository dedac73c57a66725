#pragma once
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "ir/type.h"

namespace tilec::analysis {

/// The lowest `width` bits of `bits`, read as signed.
constexpr std::int64_t sign_extend(std::uint64_t bits, int width) {
  return static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

/// The lowest `count` bits of a number are those of `bits`, which has no others.
struct LowBits {
  int count = 0;
  std::uint64_t bits = 0;

  /// The lowest `count` bits of `number`.
  static LowBits of(std::uint64_t number, int count);
  /// How many of the lowest bits are known to be zero.
  int zeros() const;
  int ones() const;
  LowBits cut(int limit) const { return of(bits, count < limit ? count : limit); }

  friend bool operator==(const LowBits&, const LowBits&) = default;
};

LowBits operator+(LowBits a, LowBits b);
LowBits operator-(LowBits a, LowBits b);
LowBits operator*(LowBits a, LowBits b);
/// What holds of a number that is one or the other.
LowBits either(LowBits a, LowBits b);

/// How a tile changes along one axis.
///
/// Cut the axis into groups of `length` elements, from position 0; the last may be cut short. Within a group each
/// element is the one before it plus `step`, wrapping. So `pid * 64 + 0 ... 64` has length 64 and step 1, and six
/// zero bits at `start`, which says nothing of its other elements. Divided by 8, unsigned, it has length 8 and step 0.
struct Run {
  /// A power of two.
  std::int64_t length = 1;
  /// Sign-extended; in bytes for a pointer. 0 if `length` is 1, and for bool and floating types.
  std::int64_t step = 0;
  /// Of the first element of each group.
  LowBits start;

  /// The same facts for groups of at most `limit` elements, a power of two.
  Run split(std::int64_t limit) const;
  /// The length of the groups whose elements are equal.
  std::int64_t constancy() const { return step == 0 ? length : 1; }
  /// The length of the groups whose elements differ only in their lowest `count` bits, and so do not wrap there.
  std::int64_t length_within_block(int count) const;

  friend bool operator==(const Run&, const Run&) = default;
};

Run either(const Run& a, const Run& b);

/// Inclusive, with the bits read as signed. A true bool is 1.
struct Bounds {
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();

  /// Every value of the type.
  static Bounds of(ir::Element element);
  std::optional<std::int64_t> constant() const { return least == most ? std::optional(least) : std::nullopt; }

  friend bool operator==(const Bounds&, const Bounds&) = default;
};

struct AxisFact {
  /// Always holds.
  Run run;
  /// Holds, without wrapping, in the groups for whose elements the licence of `offset` holds. So it counts only
  /// once the value has become an address, and only where an access to the whole group is active.
  Run licensed;

  friend bool operator==(const AxisFact&, const AxisFact&) = default;
};

/// What is known of a value, whatever the kernel's arguments. Of a floating value, only constancy.
struct Facts {
  /// These two hold of every element.
  Bounds bounds;
  LowBits low;
  std::vector<AxisFact> axes;

  static Facts unknown(const ir::Type& type);
  static Facts constant(const ir::Type& type, std::int64_t number);

  /// Cuts each fact to the type, and lets each strengthen the others.
  void settle(const ir::Type& type);
  /// The run along an axis, split until it does not wrap as a signed number of `width` bits.
  Run signed_run(int axis, int width) const;

  friend bool operator==(const Facts&, const Facts&) = default;
};

/// What holds of a value that is, as a whole, one or the other. An integer's licence ends here. Not yet settled.
Facts either(const Facts& a, const Facts& b, ir::Element element);

}  // namespace tilec::analysis
