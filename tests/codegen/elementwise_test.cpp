#include "codegen/elementwise.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>

#include "ir/float_format.h"
#include "tests/codegen/compiled_operation.h"

namespace tilec::codegen {
namespace {

using ir::Element;
using ir::Opcode;
using testing::ElementsAre;
using tests::Bits;
using tests::CompiledOperation;

constexpr Element kFloats[] = {Element::F8E4M3, Element::F8E5M2, Element::F16,
                               Element::BF16,   Element::F32,    Element::F64};
constexpr Element kIntegers[] = {Element::I8, Element::I32, Element::I64};

double decode(Element element, std::uint64_t bits) { return support::decode_float(ir::float_format(element), bits); }
std::uint64_t encode(Element element, double value) { return support::encode_float(ir::float_format(element), value); }
std::uint64_t cut(Element element, std::uint64_t bits) {
  return bits & ~std::uint64_t{0} >> (64 - ir::bit_width(element));
}
std::int64_t as_signed(Element element, std::uint64_t bits) {
  const int spare = 64 - ir::bit_width(element);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

/// Every pattern of a narrow type. Of a wide one, short significands and their neighbours: the ties of rounding.
Bits samples(Element element) {
  Bits all;
  if (ir::bit_width(element) <= 16) {
    for (std::uint64_t bits = 0; bits >> ir::bit_width(element) == 0; ++bits) all.push_back(bits);
    return all;
  }
  std::mt19937_64 random(1);
  for (int count = 0; count < 30000; ++count) {
    const std::uint64_t digits = random() >> (51 + random() % 12);
    const int exponent =
        static_cast<int>(count % 2 == 0 ? random() % 90 : random() % 300) - (count % 2 == 0 ? 35 : 160);
    const std::uint64_t tie =
        ir::is_float(element) ? encode(element, std::ldexp(digits, exponent)) : digits << random() % 64;
    const std::uint64_t sign = (random() & 1) << (ir::bit_width(element) - 1);
    all.push_back(cut(element, ir::is_float(element) ? (tie + random() % 3 - 1) ^ sign
                                                     : (tie + random() % 3 - 1) * (sign != 0 ? -1 : 1)));
  }
  return all;
}

bool is_same_float(Element element, std::uint64_t a, std::uint64_t b) {
  return a == b || (std::isnan(decode(element, a)) && std::isnan(decode(element, b)));
}

class Elementwise : public testing::TestWithParam<int> {
 protected:
  static CompiledOperation compile(Opcode opcode, Element from, Element to) {
    return {opcode, from, to, {.lanes = GetParam()}};
  }
};

INSTANTIATE_TEST_SUITE_P(Lanes, Elementwise, testing::Values(1, 8));

TEST_P(Elementwise, FloatsConvertWithOneRounding) {
  for (const Element from : kFloats) {
    const Bits x = samples(from);
    for (const Element to : kFloats) {
      const Bits y = compile(Opcode::FConvert, from, to)(x);
      for (std::size_t k = 0; k < x.size() && from != to; ++k) {
        ASSERT_TRUE(is_same_float(to, y[k], encode(to, decode(from, x[k]))))
            << name_of(from) << " " << std::hex << x[k] << " to " << name_of(to) << " " << y[k];
      }
    }
  }
}

TEST_P(Elementwise, IntegersConvertWithOneRounding) {
  for (const Element from : kIntegers) {
    const Bits x = samples(from);
    for (const Element to : kFloats) {
      const Bits from_signed = compile(Opcode::SToF, from, to)(x);
      const Bits from_unsigned = compile(Opcode::UToF, from, to)(x);
      for (std::size_t k = 0; k < x.size(); ++k) {
        ASSERT_EQ(from_signed[k], support::encode_signed(ir::float_format(to), as_signed(from, x[k]))) << x[k];
        ASSERT_EQ(from_unsigned[k], support::encode_unsigned(ir::float_format(to), x[k])) << x[k];
      }
    }
  }
}

TEST_P(Elementwise, FloatsSaturateOnTheWayToIntegers) {
  for (const Element from : {Element::F16, Element::BF16, Element::F64}) {
    const Bits x = samples(from);
    for (const Element to : kIntegers) {
      const Bits to_signed = compile(Opcode::FToS, from, to)(x);
      const Bits to_unsigned = compile(Opcode::FToU, from, to)(x);
      const long double half_range = std::ldexp(1.0L, ir::bit_width(to) - 1);
      for (std::size_t k = 0; k < x.size(); ++k) {
        const long double value = std::isnan(decode(from, x[k])) ? 0 : std::trunc(decode(from, x[k]));
        ASSERT_EQ(as_signed(to, to_signed[k]), std::clamp(value, -half_range, half_range - 1)) << x[k];
        ASSERT_EQ(to_unsigned[k], std::clamp(value, 0.0L, 2 * half_range - 1)) << x[k];
      }
    }
  }
}

TEST_P(Elementwise, DivisionNeverTraps) {
  const Bits a = {7, 0x80000000, 7, cut(Element::I32, -7), 7};
  const Bits b = {0, 0xffffffff, 0xffffffff, 2, 1};
  using testing::_;
  const auto run = [&](Opcode opcode) { return compile(opcode, Element::I32, Element::I32)(a, b); };
  EXPECT_THAT(run(Opcode::SDiv), ElementsAre(_, _, cut(Element::I32, -7), cut(Element::I32, -3), 7));
  EXPECT_THAT(run(Opcode::SRem), ElementsAre(_, _, 0, cut(Element::I32, -1), 0));
  EXPECT_THAT(run(Opcode::UDiv), ElementsAre(_, 0, 0, 0x7ffffffc, 7));
  EXPECT_THAT(run(Opcode::URem), ElementsAre(_, 0x80000000, 7, 1, 0));
}

TEST_P(Elementwise, MinAndMaxSkipNansAndAreSymmetric) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const Element element : {Element::F16, Element::BF16, Element::F32, Element::F64}) {
    const std::uint64_t signalling = encode(element, kInfinity) + 1;
    const std::uint64_t one = encode(element, 1);
    const std::uint64_t minus_one = encode(element, -1);
    const std::uint64_t minus_zero = encode(element, -0.0);
    const Bits a = {signalling, encode(element, std::nan("")), 0, one, encode(element, -std::nan(""))};
    const Bits b = {one, minus_one, minus_zero, minus_one, one};
    const CompiledOperation least = compile(Opcode::FMin, element, element);
    const CompiledOperation greatest = compile(Opcode::FMax, element, element);
    EXPECT_THAT(least(a, b), ElementsAre(one, minus_one, minus_zero, minus_one, one));
    EXPECT_THAT(greatest(a, b), ElementsAre(one, minus_one, 0, one, one));
    EXPECT_EQ(least(b, a), least(a, b));
    EXPECT_EQ(greatest(b, a), greatest(a, b));
  }
}

}  // namespace
}  // namespace tilec::codegen
