#include "analysis/axis_facts.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>

#include "ir/builder.h"

namespace tilec::analysis {
namespace {

using ir::Element;
using ir::Opcode;
using ir::Value;
using ir::Values;

class AxisFactsOf : public testing::Test {
 protected:
  Value* parameter(Element element, std::int64_t multiple) {
    function.parameters.push_back({.type = {element}, .multiple = multiple});
    return function.body.add_argument(ir::Type{element});
  }
  Value* integer(std::int64_t multiple = 1) { return parameter(Element::I32, multiple); }

  Value* with(Opcode opcode, Value* tile, Value* scalar) {
    return b.binary(opcode, tile, b.broadcast(scalar, tile->type.shape));
  }
  Value* range_from(Value* start) { return with(Opcode::Add, b.range(0, 64), start); }

  /// Of floats, from a base aligned to 64 bytes.
  Value* addresses(Value* index) {
    return b.elementwise(Opcode::Offset, {b.broadcast(parameter(Element::Pointer, 64), index->type.shape), index}, {4});
  }

  std::int64_t contiguous(const Value* pointer, int axis = 0) {
    return AxisFacts(function).contiguous_run(pointer, axis, 4);
  }
  std::int64_t aligned(const Value* pointer, int axis = 0) { return AxisFacts(function).aligned_run(pointer, axis, 4); }
  std::int64_t constancy(const Value* value, int axis = 0) { return AxisFacts(function).constancy(value, axis); }

  /// The result of a loop of unknown length that carries one value.
  Value* loop(ir::Builder& outer, Value* initial, const std::function<Value*(ir::Builder&, Value*)>& step) {
    ir::Op& op =
        outer.add(Opcode::For, {outer.constant(Element::I32, 0), integer(), outer.constant(Element::I32, 1), initial},
                  {initial->type});
    outer.add_region(op, {ir::Type{Element::I32}, initial->type},
                     [&](ir::Builder& inner, const Values& arguments) { return Values{step(inner, arguments[1])}; });
    return op.result();
  }

  ir::Function function;
  ir::Builder b{function.body};
};

TEST_F(AxisFactsOf, AVectorIsAsWideAsTheWeakestPromise) {
  EXPECT_EQ(aligned(addresses(range_from(integer(1024)))), 16);
  EXPECT_EQ(aligned(addresses(range_from(integer(12)))), 4);
  EXPECT_EQ(aligned(addresses(range_from(integer()))), 1);
  EXPECT_EQ(aligned(addresses(range_from(b.elementwise(Opcode::Assume, {integer()}, {8})))), 8);
  EXPECT_EQ(aligned(addresses(b.range(2, 64))), 2);
  EXPECT_EQ(aligned(addresses(b.range(0, 24))), 8);
}

TEST_F(AxisFactsOf, DivisibilityHoldsOnlyAtTheStartOfARun) {
  Value* run = range_from(integer(64));
  EXPECT_EQ(AxisFacts(function).divisibility(run), 1);
  EXPECT_EQ(aligned(addresses(b.binary(Opcode::Add, b.broadcast(b.reshape(run, {64, 1}), {64, 64}),
                                       b.positions({64, 64}, 1))),
                    1),
            1);
}

TEST_F(AxisFactsOf, TheLicenceCoversOnlyArithmeticThatLeadsStraightToTheIndex) {
  Value* may_wrap = range_from(integer());
  EXPECT_EQ(contiguous(addresses(may_wrap)), 64);
  EXPECT_EQ(contiguous(addresses(b.cast(Opcode::Bitcast, may_wrap, Element::I32))), 1);
  EXPECT_EQ(contiguous(addresses(b.cast(Opcode::SExt, may_wrap, Element::I64))), 1);
  EXPECT_EQ(contiguous(addresses(b.cast(Opcode::ZExt, range_from(integer(32)), Element::I64))), 32);
  EXPECT_EQ(contiguous(addresses(with(Opcode::Add, b.with_constant(Opcode::Shl, may_wrap, 0), integer()))), 1);
  EXPECT_EQ(contiguous(addresses(loop(b, may_wrap, [](ir::Builder&, Value* same) { return same; }))), 1);
}

TEST_F(AxisFactsOf, AMaskIsConstantBetweenMultiplesOfItsBound) {
  Value* run = range_from(integer(64));
  EXPECT_EQ(constancy(with(Opcode::Slt, run, integer(16))), 16);
  EXPECT_EQ(constancy(with(Opcode::Sle, run, integer(16))), 1);
  EXPECT_EQ(constancy(with(Opcode::Sle, run, b.with_constant(Opcode::Sub, integer(16), 1))), 16);
  EXPECT_EQ(constancy(b.binary(Opcode::And, with(Opcode::Slt, run, integer(4)), b.with_constant(Opcode::Ult, run, 96))),
            4);
}

TEST_F(AxisFactsOf, SignedDivisionKeepsRunsOnlyOfNonNegativeNumbers) {
  Value* any_sign = range_from(integer(64));
  EXPECT_EQ(constancy(b.with_constant(Opcode::SDiv, b.range(0, 64), 32)), 32);
  EXPECT_EQ(constancy(b.with_constant(Opcode::SDiv, any_sign, 32)), 1);
  EXPECT_EQ(constancy(b.with_constant(Opcode::AShr, any_sign, 5)), 32);
  EXPECT_EQ(aligned(addresses(b.with_constant(Opcode::SRem, b.range(0, 64), 12))), 4);
  EXPECT_EQ(contiguous(addresses(b.with_constant(Opcode::SRem, any_sign, 32))), 1);
}

TEST_F(AxisFactsOf, RunsFollowTheirAxis) {
  Value* square = b.reshape(addresses(range_from(integer(64))), {8, 8});
  EXPECT_EQ(aligned(square, 1), 8);
  EXPECT_EQ(contiguous(square, 0), 1);
  EXPECT_EQ(aligned(b.transpose(square, ir::Shape{1, 0}), 0), 8);
  EXPECT_EQ(aligned(b.value(Opcode::Remap, {square}, ir::Type{Element::Pointer, {8, 4}}, {1, 2, 1, 1}), 1), 2);
}

TEST_F(AxisFactsOf, ACarriedPointerKeepsWhatEveryTripKeeps) {
  Value* stride = b.broadcast(integer(4), {64});
  Value* last = loop(b, addresses(range_from(integer(64))), [&](ir::Builder& body, Value* pointer) {
    return body.elementwise(Opcode::Offset, {pointer, stride}, {4});
  });
  EXPECT_EQ(contiguous(last), 64);
  EXPECT_EQ(aligned(last), 4);
}

TEST_F(AxisFactsOf, AFactThatErodesSlowlyIsGivenUp) {
  Value* last =
      loop(b, integer(1 << 30), [](ir::Builder& body, Value* x) { return body.with_constant(Opcode::AShr, x, 1); });
  EXPECT_EQ(AxisFacts(function).divisibility(last), 1);
}

TEST_F(AxisFactsOf, DeepNestsKeepTheirPrecision) {
  int depth = 0;
  const std::function<Value*(ir::Builder&, Value*)> nest = [&](ir::Builder& body, Value* x) {
    return ++depth == 250 ? body.with_constant(Opcode::Add, x, 24) : loop(body, x, nest);
  };
  Value* last = loop(b, integer(64), nest);
  EXPECT_EQ(AxisFacts(function).divisibility(last), 8);
}

}  // namespace
}  // namespace tilec::analysis
