#include "transform/pad_to_power_of_two.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "analysis/axis_facts.h"
#include "ir/builder.h"
#include "tests/analysis/kernel_text.h"
#include "tests/transform/interpreted.h"

namespace tilec::transform {
namespace {

using ir::Element;
using ir::Opcode;
using ir::Value;
using ir::Values;
using tests::Words;

/// A kernel that reads X and writes Y, both of 64-bit elements.
class Padding : public testing::Test {
 protected:
  Value* addresses(int parameter, const ir::Shape& shape) {
    Value* index = b.reshape(b.range(0, ir::element_count(shape)), shape);
    return b.elementwise(Opcode::Offset, {b.broadcast(function.body.argument(parameter), shape), index}, {8});
  }
  Value* all_true(const ir::Shape& shape) { return b.constant(ir::Type{Element::Bool, shape}, 1); }
  Value* load(const ir::Type& type) {
    return b.value(Opcode::Load, {addresses(0, type.shape), all_true(type.shape)}, type);
  }

  Words padded_result(Value* value, Words input) {
    Words output(value->type.size());
    b.add(Opcode::Store, {addresses(1, value->type.shape), value, all_true(value->type.shape)});
    pad_to_power_of_two(function);
    tests::interpret(function, {&input, &output});
    return output;
  }

  Value* reduce(Value* tile, Opcode combiner) {
    return b.reduce({tile}, {0},
                    [&](ir::Builder& body, const Values& pair) { return Values{body.elementwise(combiner, pair)}; })[0];
  }

  /// Euclid's algorithm by subtraction, which never ends if just one operand is 0.
  static Values common_divisor(ir::Builder& body, const Values& pair) {
    ir::Op& loop = body.add(Opcode::While, pair, ir::types_of(pair));
    body.add_region(loop, ir::types_of(pair), [](ir::Builder& head, const Values& taken) {
      return Values{head.elementwise(Opcode::Ne, taken), taken[0], taken[1]};
    });
    body.add_region(loop, ir::types_of(pair), [](ir::Builder& step, const Values& taken) {
      Value* less = step.elementwise(Opcode::SMin, taken);
      return Values{less, step.binary(Opcode::Sub, step.elementwise(Opcode::SMax, taken), less)};
    });
    return {loop.result(0)};
  }

  ir::Function function = tests::read_kernel("body (%X: ptr, %Y: ptr) {\n}");
  ir::Builder b{function.body};
};

std::int64_t bits(double number) { return std::bit_cast<std::int64_t>(number); }

TEST_F(Padding, ASumOfNegativeZerosStaysNegative) {
  EXPECT_EQ(padded_result(reduce(load({Element::F64, {3}}), Opcode::FAdd), Words(3, bits(-0.0))), Words{bits(-0.0)});
}

TEST_F(Padding, TheMaximumOfNaNsStaysNaN) {
  const Words result = padded_result(reduce(load({Element::F64, {3}}), Opcode::FMax), Words(3, bits(std::nan(""))));
  EXPECT_TRUE(std::isnan(std::bit_cast<double>(result[0])));
}

TEST_F(Padding, AnOperatorWithALoopNeverSeesGarbage) {
  Value* tile = load({Element::I64, {3, 3}});
  ir::Op& scan = b.add(Opcode::Scan, {tile}, {tile->type}, {1});
  b.add_region(scan, {ir::Type{Element::I64}, ir::Type{Element::I64}}, common_divisor);
  Value* columns = b.reduce({scan.result()}, {0}, common_divisor)[0];
  EXPECT_EQ(padded_result(columns, {24, 12, 4, 48, 36, 6, 72, 60, 18}), (Words{24, 12, 2}));
}

TEST_F(Padding, InfinityInThePaddingDoesNotReachADot) {
  Value* x = load({Element::F64, {1, 3}});
  Value* inverse = b.binary(Opcode::FDiv, b.constant(x->type, bits(1)), x);
  const ir::Type type{Element::F64, {1, 1}};
  Value* product = b.value(Opcode::Dot, {inverse, b.reshape(inverse, {3, 1}), b.constant(type, 0)}, type);
  EXPECT_EQ(padded_result(product, {bits(1), bits(0.5), bits(0.25)}), Words{bits(21)});
}

TEST_F(Padding, AReshapeGathersOnlyIfElementsChangePlaces) {
  Value* tile = b.reshape(b.reshape(load({Element::I64, {96}}), {3, 1, 32}), {6, 16});
  b.reshape(b.reshape(tile, {16, 6}), {2, 8, 6, 1});
  pad_to_power_of_two(function);
  EXPECT_EQ(tests::count_operations(function, Opcode::Gather), 1);
}

TEST_F(Padding, MasksLeaveAccessesWide) {
  const ir::Op* op = load({Element::I64, {24}})->definition;
  pad_to_power_of_two(function);
  EXPECT_EQ(analysis::AxisFacts(function).constancy(op->operands[1], 0), 8);
}

}  // namespace
}  // namespace tilec::transform
