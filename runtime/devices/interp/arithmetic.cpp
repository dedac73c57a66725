#include "runtime/devices/interp/arithmetic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <vector>

#include "support/error.h"

namespace tilec::devices::interp {
namespace {

using ir::Opcode;
__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

// The C library's fmin and fmax give a NaN for a signalling one.
double least(double a, double b) { return std::isnan(a) || b < a ? b : a; }
double greatest(double a, double b) { return std::isnan(a) || b > a ? b : a; }

Word reversed(Word word, int width) {
  Word result = 0;
  for (int bit = 0; bit < width; ++bit) result = result << 1 | (word >> bit & 1);
  return result;
}

Word saturate_signed(double value, const Codec& to) {
  const auto limit = static_cast<double>(to.sign_bit());
  if (std::isnan(value)) return 0;
  if (value >= limit) return to.sign_bit() - 1;
  return value <= -limit ? to.sign_bit() : to.cut(static_cast<std::int64_t>(value));
}

Word saturate_unsigned(double value, const Codec& to) {
  if (std::isnan(value) || value <= 0) return 0;
  return value >= 2 * static_cast<double>(to.sign_bit()) ? to.cut(~Word{0}) : static_cast<Word>(value);
}

/// In a type wider than the result's, so that rounding it gives the correct answer or its neighbour.
template <typename Real>
Real math(Opcode opcode, Real a, Real b) {
  switch (opcode) {
    case Opcode::FMod:
      return std::fmod(a, b);
    case Opcode::Pow:
      return std::pow(a, b);
    case Opcode::Atan2:
      return std::atan2(a, b);
    case Opcode::Floor:
      return std::floor(a);
    case Opcode::Ceil:
      return std::ceil(a);
    case Opcode::Trunc:
      return std::trunc(a);
    case Opcode::Round:
      return std::round(a);
    case Opcode::Rint:
      return std::rint(a);
    case Opcode::Rsqrt:
      return 1 / std::sqrt(a);
    case Opcode::Exp:
      return std::exp(a);
    case Opcode::Exp2:
      return std::exp2(a);
    case Opcode::Expm1:
      return std::expm1(a);
    case Opcode::Log:
      return std::log(a);
    case Opcode::Log2:
      return std::log2(a);
    case Opcode::Log1p:
      return std::log1p(a);
    case Opcode::Sin:
      return std::sin(a);
    case Opcode::Cos:
      return std::cos(a);
    case Opcode::Tan:
      return std::tan(a);
    case Opcode::Tanh:
      return std::tanh(a);
    case Opcode::Sigmoid:
      return 1 / (1 + std::exp(-a));
    case Opcode::Erf:
      return std::erf(a);
    default:
      support::internal_error("the interpreter lacks an elementwise operation");
  }
}

class Elementwise {
 public:
  Elementwise(const Step& step, const Frame& frame)
      : opcode_(step.op->opcode),
        element_(step.operands[0].element),
        in_(element_),
        results_(frame[step.results[0]]),
        a_(frame[step.operands[0]].data()),
        b_(frame[step.operands[step.operands.size() > 1 ? 1 : 0]].data()),
        c_(frame[step.operands.back()].data()) {}

  void integer() const {
    const int width = in_.width();
    const Word unspecified = in_.unspecified();
    switch (opcode_) {
      case Opcode::Add:
        return wrapping(std::plus<>());
      case Opcode::Sub:
        return wrapping(std::minus<>());
      case Opcode::Mul:
        return wrapping(std::multiplies<>());
      case Opcode::SDiv:
        return on_signed([&](auto a, auto b) -> Word { return b == 0 ? unspecified : b == -1 ? -Word(a) : a / b; });
      case Opcode::SRem:
        return on_signed([&](auto a, auto b) -> Word { return b == 0 ? unspecified : b == -1 ? 0 : a % b; });
      case Opcode::UDiv:
        return on_unsigned([&](Word a, Word b) { return b == 0 ? unspecified : a / b; });
      case Opcode::URem:
        return on_unsigned([&](Word a, Word b) { return b == 0 ? unspecified : a % b; });
      case Opcode::Shl:
        return on_unsigned([](Word a, Word b) { return a << (b & 63); });
      case Opcode::LShr:
        return on_unsigned([](Word a, Word b) { return a >> (b & 63); });
      case Opcode::AShr:
        return on_signed([](auto a, auto b) { return a >> (b & 63); });
      case Opcode::SMin:
        return on_signed(std::ranges::min);
      case Opcode::SMax:
        return on_signed(std::ranges::max);
      case Opcode::UMin:
        return on_unsigned(std::ranges::min);
      case Opcode::UMax:
        return on_unsigned(std::ranges::max);
      case Opcode::SMulHigh:
        return on_signed([&](auto a, auto b) { return Int128{a} * b >> width; });
      default:
        return on_unsigned([&](Word a, Word b) { return Uint128{a} * b >> width; });
    }
  }

  void bitwise() const {
    switch (opcode_) {
      case Opcode::And:
        return on_unsigned(std::bit_and<>());
      case Opcode::Or:
        return on_unsigned(std::bit_or<>());
      case Opcode::Xor:
        return on_unsigned(std::bit_xor<>());
      case Opcode::PopCount:
        return on_unsigned([](Word a, Word) { return std::popcount(a); });
      case Opcode::Clz:
        return on_unsigned([&](Word a, Word) { return std::countl_zero(a) - (64 - in_.width()); });
      case Opcode::Ctz:
        return on_unsigned([&](Word a, Word) { return std::min(std::countr_zero(a), in_.width()); });
      default:
        return on_unsigned([&](Word a, Word) { return reversed(a, in_.width()); });
    }
  }

  void compare() const {
    switch (opcode_) {
      case Opcode::Eq:
        return on_unsigned(std::equal_to<>());
      case Opcode::Ne:
        return on_unsigned(std::not_equal_to<>());
      case Opcode::Slt:
        return on_signed(std::less<>());
      case Opcode::Sle:
        return on_signed(std::less_equal<>());
      case Opcode::Ult:
        return on_unsigned(std::less<>());
      case Opcode::Ule:
        return on_unsigned(std::less_equal<>());
      case Opcode::FEq:
        return from_floats(std::equal_to<>());
      case Opcode::FNe:
        return from_floats(std::not_equal_to<>());
      case Opcode::FLt:
        return from_floats(std::less<>());
      default:
        return from_floats(std::less_equal<>());
    }
  }

  /// A double has over twice the bits of each narrower type, so rounding its + - * / and sqrt again changes nothing.
  void floating() const {
    const Word sign = in_.sign_bit();
    switch (opcode_) {
      case Opcode::FAdd:
        return on_floats(std::plus<>());
      case Opcode::FSub:
        return on_floats(std::minus<>());
      case Opcode::FMul:
        return on_floats(std::multiplies<>());
      case Opcode::FDiv:
        return on_floats(std::divides<>());
      case Opcode::FMin:
        return on_floats(least);
      case Opcode::FMax:
        return on_floats(greatest);
      case Opcode::Sqrt:
        return on_floats([](double a, double) { return std::sqrt(a); });
      case Opcode::FNeg:
        return each([&](Word a, Word, Word) { return a ^ sign; });
      case Opcode::FAbs:
        return each([&](Word a, Word, Word) { return a & ~sign; });
      case Opcode::CopySign:
        return each([&](Word a, Word b, Word) { return (a & ~sign) | (b & sign); });
      case Opcode::MulAdd:
      case Opcode::Fma:
        return each([&](Word a, Word b, Word c) {
          return in_.from_double(multiply_add(in_.as_double(a), in_.as_double(b), in_.as_double(c)));
        });
      default:
        if (element_ == ir::Element::F32) return on_floats([&](double a, double b) { return math(opcode_, a, b); });
        return on_floats([&](double a, double b) { return static_cast<double>(math<long double>(opcode_, a, b)); });
    }
  }

  void cast(ir::Element element) const {
    const Codec out(element);
    const auto format = ir::float_format(element);
    switch (opcode_) {
      case Opcode::SExt:
        return each([&](Word a, Word, Word) { return out.cut(in_.as_signed(a)); });
      case Opcode::FConvert:
        return from_floats([&](double a, double) { return out.from_double(a); });
      case Opcode::SToF:
        return each([&](Word a, Word, Word) { return support::encode_signed(format, in_.as_signed(a)); });
      case Opcode::UToF:
        return each([&](Word a, Word, Word) { return support::encode_unsigned(format, in_.cut(a)); });
      case Opcode::FToS:
        return from_floats([&](double a, double) { return saturate_signed(a, out); });
      case Opcode::FToU:
        return from_floats([&](double a, double) { return saturate_unsigned(a, out); });
      default:
        return each([&](Word a, Word, Word) { return out.cut(in_.cut(a)); });
    }
  }

  template <typename Rule>
  void each(Rule rule) const {
    for (std::size_t i = 0; i < results_.size(); ++i) results_[i] = rule(a_[i], b_[i], c_[i]);
  }

 private:
  template <typename Rule>
  void on_unsigned(Rule rule) const {
    each([&, in = in_](Word a, Word b, Word) { return in.cut(rule(in.cut(a), in.cut(b))); });
  }

  template <typename Rule>
  void on_signed(Rule rule) const {
    each([&, in = in_](Word a, Word b, Word) { return in.cut(rule(in.as_signed(a), in.as_signed(b))); });
  }

  template <typename Rule>
  void wrapping(Rule rule) const {
    if (element_ != ir::Element::I32) return on_unsigned(rule);
    each([&](Word a, Word b, Word) {
      const std::int64_t exact = rule(std::int64_t{static_cast<std::int32_t>(a)}, static_cast<std::int32_t>(b));
      const Word mark = exact != static_cast<std::int32_t>(exact) ? kWrapped : (a | b) & kWrapped;
      return static_cast<std::uint32_t>(exact) | mark;
    });
  }

  template <typename Rule>
  void from_floats(Rule rule) const {
    each([&, in = in_](Word a, Word b, Word) -> Word { return rule(in.as_double(a), in.as_double(b)); });
  }

  template <typename Rule>
  void on_floats(Rule rule) const {
    from_floats([&, in = in_](double a, double b) { return in.from_double(rule(a, b)); });
  }

  double multiply_add(double a, double b, double c) const {
    if (opcode_ == Opcode::MulAdd) return in_.as_double(in_.from_double(a * b)) + c;
    if (element_ == ir::Element::F64) return std::fma(a, b, c);
    return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
  }

  Opcode opcode_;
  ir::Element element_;
  Codec in_;
  std::span<Word> results_;
  // An operation with fewer than three operands ignores the rest.
  const Word* a_;
  const Word* b_;
  const Word* c_;
};

/// Sums in Number: `double` for every floating type, and Word, which wraps, for integers.
template <typename Number, typename Read, typename Write>
void multiply(const Step& step, const Frame& frame, Read read, Write write) {
  const auto numbers = [&](std::size_t operand) {
    const Codec codec(step.operands[operand].element);
    std::vector<Number> all;
    all.reserve(step.operands[operand].size);
    for (const Word word : frame[step.operands[operand]]) all.push_back(read(operand, codec, word));
    return all;
  };
  const std::vector<Number> a = numbers(0);
  const std::vector<Number> b = numbers(1);
  std::vector<Number> c = numbers(2);
  const ir::Shape& a_shape = step.op->operands[0]->type.shape;
  const std::size_t rows = a_shape[a_shape.size() - 2];
  const std::size_t depth = a_shape.back();
  const std::size_t columns = step.op->result()->type.shape.back();
  for (std::size_t row = 0; row < c.size() / columns; ++row) {
    Number* sums = &c[row * columns];
    for (std::size_t k = 0; k < depth; ++k) {
      const Number left = a[row * depth + k];
      const Number* right = &b[(row / rows * depth + k) * columns];
      for (std::size_t column = 0; column < columns; ++column) sums[column] += left * right[column];
    }
  }
  std::ranges::transform(c, frame[step.results[0]].begin(), write);
}

}  // namespace

void run_elementwise(const Step& step, const Frame& frame) {
  const Elementwise elements(step, frame);
  switch (step.form) {
    case ir::Form::IntegerBinary:
      return elements.integer();
    case ir::Form::BitwiseBinary:
    case ir::Form::IntegerUnary:
      return elements.bitwise();
    case ir::Form::IntegerCompare:
    case ir::Form::FloatCompare:
      return elements.compare();
    case ir::Form::Cast:
      return elements.cast(step.results[0].element);
    case ir::Form::Select:
      return elements.each([](Word condition, Word a, Word b) { return condition != 0 ? a : b; });
    case ir::Form::Assume:
      return frame.copy(step.operands, step.results);
    default:
      return elements.floating();
  }
}

void run_dot(const Step& step, const Frame& frame) {
  const Codec out(step.results[0].element);
  if (ir::is_float(step.results[0].element)) {
    return multiply<double>(
        step, frame, [](std::size_t, const Codec& codec, Word word) { return codec.as_double(word); },
        [&](double sum) { return out.from_double(sum); });
  }
  const std::array is_unsigned = {step.op->attribute("a_unsigned") != 0, step.op->attribute("b_unsigned") != 0, true};
  const auto extend = [&](std::size_t operand, const Codec& codec, Word word) -> Word {
    return is_unsigned[operand] ? codec.cut(word) : codec.as_signed(word);
  };
  multiply<Word>(step, frame, extend, [&](Word sum) { return out.cut(sum); });
}

Word updated(ir::AtomicKind kind, const Codec& codec, Word old, Word value) {
  switch (kind) {
    case ir::AtomicKind::Add:
      return codec.cut(old + value);
    case ir::AtomicKind::SMin:
      return codec.as_signed(value) < codec.as_signed(old) ? value : old;
    case ir::AtomicKind::SMax:
      return codec.as_signed(value) > codec.as_signed(old) ? value : old;
    case ir::AtomicKind::UMin:
      return std::min(old, value);
    case ir::AtomicKind::UMax:
      return std::max(old, value);
    case ir::AtomicKind::And:
      return old & value;
    case ir::AtomicKind::Or:
      return old | value;
    case ir::AtomicKind::Xor:
      return old ^ value;
    case ir::AtomicKind::Exchange:
      return value;
    case ir::AtomicKind::FAdd:
      return codec.from_double(codec.as_double(old) + codec.as_double(value));
    case ir::AtomicKind::FMin:
      return codec.from_double(least(codec.as_double(old), codec.as_double(value)));
    case ir::AtomicKind::FMax:
      return codec.from_double(greatest(codec.as_double(old), codec.as_double(value)));
  }
  support::internal_error("unknown kind of atomic");
}

}  // namespace tilec::devices::interp
