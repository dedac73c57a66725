#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>

#include "analysis/transfer.h"

namespace tilec::analysis {
namespace {

using ir::Element;
using ir::Opcode;
using Wide = __int128;

LowBits exactly(std::int64_t number) { return LowBits::of(number, 64); }

/// The bounds of these numbers, unless one has wrapped.
Bounds enclosing(std::initializer_list<Wide> numbers, Element element) {
  const Bounds all = Bounds::of(element);
  const auto [least, most] = std::minmax(numbers);
  if (least < all.least || most > all.most) return all;
  return {static_cast<std::int64_t>(least), static_cast<std::int64_t>(most)};
}

bool is_non_negative(const Facts& facts) { return facts.bounds.least >= 0; }

void prefer_longer(Run& run, const Run& other) {
  if (other.length >= run.length) run = other;
}

/// Multiplies by `factor`. The result is empty if `exact_width` is given and the step does not fit in so many bits.
Run scaled(const Run& run, std::int64_t factor, std::optional<int> exact_width = {}) {
  const Wide step = Wide{run.step} * factor;
  if (exact_width && step != sign_extend(static_cast<std::uint64_t>(step), *exact_width)) return {};
  return {run.length, static_cast<std::int64_t>(step), run.start * exactly(factor)};
}

Run sum(const Run& a, const Run& b, std::optional<int> exact_width = {}) {
  const Run left = a.split(b.length);
  const Run right = b.split(a.length);
  const Wide step = Wide{left.step} + right.step;
  if (exact_width && step != sign_extend(static_cast<std::uint64_t>(step), *exact_width)) return {};
  return {left.length, static_cast<std::int64_t>(step), left.start + right.start};
}

LowBits extended(LowBits low, int width, bool is_signed) {
  if (low.count < width) return low;
  return is_signed ? exactly(sign_extend(low.bits, width)) : LowBits::of(low.bits, 64);
}

Run extended(Run run, int width, bool is_signed) {
  run.start = extended(run.start, width, is_signed);
  return run;
}

LowBits bitwise(Opcode opcode, LowBits a, LowBits b) {
  const int count = std::min(a.count, b.count);
  if (opcode == Opcode::And) return LowBits::of(a.bits & b.bits, std::max({count, a.zeros(), b.zeros()}));
  if (opcode == Opcode::Or) return LowBits::of(a.bits | b.bits, std::max({count, a.ones(), b.ones()}));
  return LowBits::of(a.bits ^ b.bits, count);
}

/// Each rule improves on `result_`, which starts with what constancy alone gives.
class Rules {
 public:
  Rules(const ir::Op& op, OperandFacts operands)
      : op_(op),
        operands_(operands),
        element_(op.result()->type.element),
        rank_(op.result()->type.rank()),
        width_(ir::bit_width(op.operands[0]->type.element)),
        result_(constancy_facts(op.result()->type, operands)) {}

  Facts apply() && {
    if (!ir::is_float(element_) && !ir::is_float(op_.operands[0]->type.element)) dispatch();
    result_.settle(op_.result()->type);
    return std::move(result_);
  }

 private:
  void dispatch() {
    const Facts& a = *operands_[0];
    const Facts& b = *operands_.back();
    switch (op_.opcode) {
      case Opcode::Add:
        return add(a, b, 1);
      case Opcode::Sub:
        return add(a, b, -1);
      case Opcode::Mul:
        return multiply(a, b);
      case Opcode::SDiv:
      case Opcode::UDiv:
        return divide(a, b);
      case Opcode::SRem:
      case Opcode::URem:
        return remainder(a, b);
      case Opcode::Shl:
      case Opcode::AShr:
      case Opcode::LShr:
        return shift(a, b);
      case Opcode::SMin:
      case Opcode::SMax:
      case Opcode::UMin:
      case Opcode::UMax:
        return extremum(a, b);
      case Opcode::And:
      case Opcode::Or:
      case Opcode::Xor:
        return combine_bits(a, b);
      case Opcode::Slt:
      case Opcode::Sle:
      case Opcode::Ult:
      case Opcode::Ule:
        return compare(a, b);
      case Opcode::SExt:
      case Opcode::ZExt:
        return extend(a);
      case Opcode::Narrow:
      case Opcode::Bitcast:
        return keep_low_bits(a);
      case Opcode::Select:
        return select(a, *operands_[1], b);
      case Opcode::Offset:
        return offset(a, b);
      case Opcode::Assume:
        return assume(a);
      default:
        return;
    }
  }

  Run& run(int axis) { return result_.axes[axis].run; }
  bool has_licence() const { return element_ == Element::I32 && op_.opcode != Opcode::Shl; }

  void add(const Facts& a, const Facts& b, int sign) {
    result_.low = a.low + b.low * exactly(sign);
    const Wide one = Wide{b.bounds.least} * sign;
    const Wide other = Wide{b.bounds.most} * sign;
    result_.bounds = enclosing({a.bounds.least + std::min(one, other), a.bounds.most + std::max(one, other)}, element_);
    for (int axis = 0; axis < rank_; ++axis) {
      run(axis) = sum(a.axes[axis].run, scaled(b.axes[axis].run, sign));
      if (!has_licence()) continue;
      result_.axes[axis].licensed = sum(a.axes[axis].licensed, scaled(b.axes[axis].licensed, sign), width_);
    }
  }

  void multiply(const Facts& a, const Facts& b) {
    if (const auto factor = b.bounds.constant()) return scale(a, *factor);
    if (const auto factor = a.bounds.constant()) return scale(b, *factor);
    result_.low = a.low * b.low;
    const Wide least = a.bounds.least;
    const Wide most = a.bounds.most;
    result_.bounds = enclosing(
        {least * b.bounds.least, least * b.bounds.most, most * b.bounds.least, most * b.bounds.most}, element_);
  }

  void scale(const Facts& a, std::int64_t factor) {
    result_.low = a.low * exactly(factor);
    result_.bounds = enclosing({Wide{a.bounds.least} * factor, Wide{a.bounds.most} * factor}, element_);
    for (int axis = 0; axis < rank_; ++axis) {
      run(axis) = scaled(a.axes[axis].run, factor);
      if (has_licence()) result_.axes[axis].licensed = scaled(a.axes[axis].licensed, factor, width_);
    }
  }

  /// The groups in which `fixed` is constant and `moving` changes only in its lowest `count` bits.
  static std::int64_t within_block(const Facts& moving, const Facts& fixed, int axis, int count) {
    return moving.axes[axis].run.split(fixed.axes[axis].run.constancy()).length_within_block(count);
  }

  /// Signed division rounds toward zero, so an aligned group of negative numbers has two quotients.
  bool rounds_down(const Facts& dividend) const {
    return op_.opcode == Opcode::UDiv || op_.opcode == Opcode::URem || is_non_negative(dividend);
  }

  void divide(const Facts& a, const Facts& b) {
    if (b.bounds.least > 0 && (op_.opcode == Opcode::SDiv || is_non_negative(a))) {
      const auto [least, most] = a.bounds;
      result_.bounds = enclosing(
          {least / b.bounds.least, least / b.bounds.most, most / b.bounds.least, most / b.bounds.most}, element_);
    }
    const auto divisor = b.bounds.constant();
    if (divisor && *divisor > 0) {
      const int shift = b.low.zeros();
      // An exact division by a power of two only drops zeros.
      if (*divisor >> shift == 1 && a.low.zeros() >= shift) result_.low = {a.low.count - shift, a.low.bits >> shift};
    }
    if (!rounds_down(a)) return;
    for (int axis = 0; axis < rank_; ++axis) run(axis) = {within_block(a, b, axis, b.low.zeros())};
  }

  void remainder(const Facts& a, const Facts& b) {
    const int zeros = b.low.zeros();
    if (b.bounds.constant() == 0) return;
    result_.low = a.low.cut(zeros);
    if (b.bounds.least > 0) result_.bounds = {rounds_down(a) ? 0 : 1 - b.bounds.most, b.bounds.most - 1};
    if (b.bounds.least > 0 && b.bounds.most >> zeros == 1 && a.low.zeros() >= zeros) result_.bounds = {0, 0};
    if (!rounds_down(a)) return;
    for (int axis = 0; axis < rank_; ++axis) {
      run(axis) = a.axes[axis].run.split(within_block(a, b, axis, zeros));
      run(axis).start = run(axis).start.cut(zeros);
    }
  }

  void shift(const Facts& a, const Facts& b) {
    if (b.bounds.least < 0 || b.bounds.most >= width_) return;
    const int least = static_cast<int>(b.bounds.least);
    const bool is_fixed = b.bounds.most == least;
    if (op_.opcode == Opcode::Shl) {
      if (is_fixed) return scale(a, static_cast<std::int64_t>(std::uint64_t{1} << least));
      result_.low = LowBits::of(0, a.low.zeros() + least);
      return;
    }
    if (is_fixed && a.low.count > least) result_.low = {a.low.count - least, a.low.bits >> least};
    if (op_.opcode == Opcode::AShr || is_non_negative(a)) {
      const auto [low, high] = a.bounds;
      result_.bounds = enclosing({low >> least, low >> b.bounds.most, high >> least, high >> b.bounds.most}, element_);
    } else if (least > 0) {
      result_.bounds = {0, Bounds::of(element_).most >> (least - 1)};
    }
    for (int axis = 0; axis < rank_; ++axis) run(axis) = {within_block(a, b, axis, least)};
  }

  void extremum(const Facts& a, const Facts& b) {
    const bool is_min = op_.opcode == Opcode::SMin || op_.opcode == Opcode::UMin;
    const bool is_signed = op_.opcode == Opcode::SMin || op_.opcode == Opcode::SMax;
    result_.low = either(a.low, b.low);
    if (!is_signed && !(is_non_negative(a) && is_non_negative(b))) return;
    if (a.bounds.most <= b.bounds.least) return keep_low_bits(is_min ? a : b);
    if (b.bounds.most <= a.bounds.least) return keep_low_bits(is_min ? b : a);
    const auto pick = [&](std::int64_t x, std::int64_t y) { return is_min ? std::min(x, y) : std::max(x, y); };
    result_.bounds = {pick(a.bounds.least, b.bounds.least), pick(a.bounds.most, b.bounds.most)};
  }

  void combine_bits(const Facts& a, const Facts& b) {
    result_.low = bitwise(op_.opcode, a.low, b.low);
    if (op_.opcode == Opcode::And) {
      for (const Facts* side : {&a, &b}) {
        if (is_non_negative(*side)) result_.bounds = {0, std::min(result_.bounds.most, side->bounds.most)};
      }
    } else if (is_non_negative(a) && is_non_negative(b)) {
      const auto bits = std::bit_width(static_cast<std::uint64_t>(a.bounds.most | b.bounds.most));
      result_.bounds = {0, static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1)};
    }
    for (int axis = 0; axis < rank_; ++axis) {
      pass_through_bits(a, b, axis);
      pass_through_bits(b, a, axis);
    }
  }

  /// The low bits of `fixed` either keep those in which `moving` changes, or overwrite them.
  void pass_through_bits(const Facts& moving, const Facts& fixed, int axis) {
    const bool is_and = op_.opcode == Opcode::And;
    const int keeping = is_and ? fixed.low.ones() : fixed.low.zeros();
    Run kept = moving.axes[axis].run.split(within_block(moving, fixed, axis, keeping));
    kept.start = bitwise(op_.opcode, kept.start, fixed.low);
    prefer_longer(run(axis), kept);
    if (op_.opcode == Opcode::Xor) return;
    prefer_longer(run(axis), {within_block(moving, fixed, axis, is_and ? fixed.low.zeros() : fixed.low.ones())});
  }

  void compare(const Facts& a, const Facts& b) {
    if (width_ == 1) return;
    const bool is_strict = op_.opcode == Opcode::Slt || op_.opcode == Opcode::Ult;
    const bool is_signed = op_.opcode == Opcode::Slt || op_.opcode == Opcode::Sle;
    if (is_signed || (is_non_negative(a) && is_non_negative(b))) {
      if (Wide{a.bounds.most} + (is_strict ? 1 : 0) <= b.bounds.least) result_.bounds = {1, 1};
      if (Wide{a.bounds.least} + (is_strict ? 1 : 0) > b.bounds.most) result_.bounds = {0, 0};
    }
    // The answer changes where `x < b` reaches b, and where `x <= b` reaches b + 1: that must be a block's start.
    const int block_of_a = std::min(width_ - 1, is_strict ? b.low.zeros() : b.low.ones());
    const int block_of_b = std::min(width_ - 1, is_strict ? a.low.ones() : a.low.zeros());
    for (int axis = 0; axis < rank_; ++axis) {
      run(axis) = {std::max(within_block(a, b, axis, block_of_a), within_block(b, a, axis, block_of_b))};
    }
  }

  void extend(const Facts& a) {
    const bool is_signed = op_.opcode == Opcode::SExt || is_non_negative(a);
    if (is_signed) {
      result_.bounds = a.bounds;
    } else {
      result_.bounds = {0, (std::int64_t{1} << width_) - 1};
    }
    if (width_ == 1) return;
    result_.low = extended(a.low, width_, is_signed);
    for (int axis = 0; axis < rank_; ++axis) {
      const Run& source = a.axes[axis].run;
      const Run unbroken = is_signed ? a.signed_run(axis, width_) : source.split(source.length_within_block(width_));
      run(axis) = extended(unbroken, width_, is_signed);
    }
  }

  void keep_low_bits(const Facts& a) {
    result_.low = a.low;
    result_.bounds = enclosing({a.bounds.least, a.bounds.most}, element_);
    for (int axis = 0; axis < rank_; ++axis) run(axis) = a.axes[axis].run;
  }

  void select(const Facts& condition, const Facts& a, const Facts& b) {
    const auto known = condition.bounds.constant();
    result_ = either(known == 0 ? b : a, known == 1 ? a : b, element_);
    for (int axis = 0; axis < rank_; ++axis) {
      const std::int64_t constancy = condition.axes[axis].run.constancy();
      run(axis) = run(axis).split(constancy);
      result_.axes[axis].licensed = result_.axes[axis].licensed.split(constancy);
    }
  }

  void offset(const Facts& pointer, const Facts& index) {
    const std::int64_t scale = op_.attribute("scale");
    const int width = ir::bit_width(op_.operands[1]->type.element);
    result_.low = pointer.low + extended(index.low, width, true) * exactly(scale);
    for (int axis = 0; axis < rank_; ++axis) {
      const Run unbroken = width == 64 ? index.axes[axis].run : index.signed_run(axis, width);
      run(axis) = sum(pointer.axes[axis].run, scaled(extended(unbroken, width, true), scale));
      // Another part of a licensed run may have wrapped, so its start says nothing of the bits above the index's.
      result_.axes[axis].licensed = sum(pointer.axes[axis].licensed, scaled(index.axes[axis].licensed, scale));
    }
  }

  void assume(const Facts& a) {
    if (element_ == Element::Pointer) result_ = a;
    keep_low_bits(a);
    const int zeros = std::countr_zero(op_.attribute_as<std::uint64_t>("multiple"));
    if (zeros > a.low.count) result_.low = LowBits::of(0, zeros);
  }

  const ir::Op& op_;
  OperandFacts operands_;
  Element element_;
  int rank_;
  /// Of the first operand.
  int width_;
  Facts result_;
};

}  // namespace

Facts constancy_facts(const ir::Type& type, OperandFacts operands) {
  Facts facts = Facts::unknown(type);
  for (std::size_t axis = 0; axis < facts.axes.size(); ++axis) {
    std::int64_t& length = facts.axes[axis].run.length;
    length = operands[0]->axes[axis].run.constancy();
    for (const Facts* operand : operands) length = std::min(length, operand->axes[axis].run.constancy());
  }
  return facts;
}

Facts elementwise_facts(const ir::Op& op, OperandFacts operands) { return Rules(op, operands).apply(); }

}  // namespace tilec::analysis
