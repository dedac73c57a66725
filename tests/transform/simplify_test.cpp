#include "transform/simplify.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "ir/builder.h"
#include "ir/verifier.h"
#include "tests/analysis/kernel_text.h"
#include "tests/transform/interpreted.h"
#include "transform/specialize.h"

namespace tilec::transform {
namespace {

using ir::Element;
using ir::Opcode;
using ir::Value;
using ir::Values;
using tests::count_operations;

/// The tree of operations behind a value: `add(n, broadcast(1))`.
std::string describe(const Value* value) {
  const ir::Op* op = value->definition;
  if (op == nullptr) return value->name;
  if (op->opcode == Opcode::Constant) return std::to_string(*ir::constant_integer(value));
  std::string operands;
  for (const Value* operand : op->operands) operands += (operands.empty() ? "(" : ", ") + describe(operand);
  return std::string(ir::info(op->opcode).name) + operands + (operands.empty() ? "" : ")");
}

class Simplify : public testing::Test {
 protected:
  Value* parameter(int index) const { return function.body.argument(index); }
  Value* all_true(const ir::Shape& shape) { return b.constant(ir::Type{Element::Bool, shape}, 1); }
  Value* load(const ir::Type& type, Value* mask = nullptr) {
    Value* pointer = b.broadcast(p, type.shape);
    if (!type.is_scalar())
      pointer = b.elementwise(Opcode::Offset, {pointer, b.reshape(b.range(0, type.size()), type.shape)}, {4});
    return b.value(Opcode::Load, {pointer, mask != nullptr ? mask : all_true(type.shape)}, type);
  }
  void store(Value* value) {
    b.add(Opcode::Store, {b.broadcast(p, value->type.shape), value, all_true(value->type.shape)});
  }

  /// What the kernel stores last, once it ends by storing `value`.
  std::string simplified(Value* value) {
    store(value);
    ir::verify(function);
    simplify(function);
    ir::verify(function);
    return describe(function.body.ops.back()->operands[1]);
  }

  static ir::Op& loop(ir::Builder& outer, Value* limit, const Values& initial, const ir::Builder::Body& body) {
    Values operands{outer.constant(Element::I32, 0), limit, outer.constant(Element::I32, 1)};
    operands.insert(operands.end(), initial.begin(), initial.end());
    ir::Op& op = outer.add(Opcode::For, operands, ir::types_of(initial));
    outer.add_region(op, ir::types_of(std::span(operands).subspan(2)), body);
    return op;
  }

  ir::Function function = tests::read_kernel("body (%p: ptr, %m: i32, %n: i32) {\n}");
  ir::Builder b{function.body};
  Value* p = parameter(0);
  Value* m = parameter(1);
  Value* n = parameter(2);
};

TEST_F(Simplify, DoesWorkOnSplatsOnceAndSharesIt) {
  const auto product = [&] { return b.binary(Opcode::Mul, b.broadcast(m, {4, 8}), b.broadcast(n, {4, 8})); };
  Value* first = product();
  EXPECT_EQ(simplified(b.binary(Opcode::Add, first, product())), "broadcast(add(mul(m, n), mul(m, n)))");
  EXPECT_EQ(count_operations(function, Opcode::Mul), 1);
}

TEST_F(Simplify, SplitsAReshapedIndexIntoARangeForEachAxis) {
  Value* index = b.reshape(b.binary(Opcode::Add, b.range(0, 15), b.broadcast(n, {15})), {3, 5});
  EXPECT_EQ(simplified(index),
            "add(add(broadcast(reshape(mul(range, broadcast(5)))), broadcast(reshape(range))), broadcast(n))");
}

TEST_F(Simplify, MovementsThatCancelVanish) {
  const ir::Shape swap{1, 0};
  Value* twice = b.transpose(b.transpose(load({Element::F32, {4, 8}}), swap), swap);
  EXPECT_THAT(simplified(b.reshape(b.reshape(twice, {32}), {4, 8})), testing::StartsWith("load("));
}

TEST_F(Simplify, AGatherAtAffinePositionsIsARemap) {
  Value* reversed = b.binary(Opcode::Sub, b.constant(ir::Type{Element::I32, {8}}, 7), b.range(0, 8));
  Value* tile = load({Element::F32, {8}});
  EXPECT_THAT(simplified(b.value(Opcode::Gather, {tile, reversed}, tile->type)), testing::StartsWith("remap(load"));
}

TEST_F(Simplify, AMaskedLoadIsAlreadyZeroOutsideItsMask) {
  Value* mask = b.binary(Opcode::Slt, b.range(0, 8), b.broadcast(n, {8}));
  Value* loaded =
      load({Element::F32, {8}}, b.binary(Opcode::And, mask, b.with_constant(Opcode::Slt, b.range(0, 8), 8)));
  EXPECT_EQ(simplified(b.select(mask, loaded, b.constant(loaded->type, 0))),
            "load(offset(broadcast(p), range), slt(range, broadcast(n)))");
}

TEST_F(Simplify, AnAddressIsLoadedOnceUntilSomethingIsWritten) {
  Value* first = load({Element::I32});
  Value* stretched = b.value(Opcode::Load, {b.broadcast(p, {8}), all_true({8})}, ir::Type{Element::I32, {8}});
  store(b.binary(Opcode::Add, stretched, b.broadcast(first, {8})));
  EXPECT_EQ(simplified(b.binary(Opcode::Sub, load({Element::I32}), first)), "sub(load(p, -1), load(p, -1))");
  EXPECT_EQ(count_operations(function, Opcode::Load), 2);
}

TEST_F(Simplify, AddingAFloatZeroIsNoIdentity) {
  EXPECT_EQ(simplified(b.with_constant(Opcode::FAdd, load({Element::F32}), 0)), "fadd(load(p, -1), 0)");
}

TEST_F(Simplify, ASumAccumulatesInADotThatHasNoOtherUse) {
  Value* a = load({Element::F32, {4, 4}});
  const auto product = [&](Value* right) { return b.value(Opcode::Dot, {a, right, b.constant(a->type, 0)}, a->type); };
  Value* shared = product(a);
  store(shared);
  Value* sum = b.binary(Opcode::FAdd, shared, a);
  EXPECT_THAT(simplified(b.binary(Opcode::FAdd, product(sum), a)), testing::StartsWith("dot("));
  EXPECT_EQ(count_operations(function, Opcode::FAdd), 1);
  EXPECT_EQ(count_operations(function, Opcode::Dot), 2);
}

TEST_F(Simplify, AnIdentityDoesNotOpenAWayForTheLicence) {
  Value* sum = b.binary(Opcode::Add, m, n);
  const auto same = [&](ir::Builder&, const Values&) { return Values{sum}; };
  const Values ways = {b.with_constant(Opcode::Shl, sum, 0),
                       b.with_constant(Opcode::And, sum, -1),
                       b.select(all_true({}), sum, n),
                       b.cast(Opcode::Bitcast, sum, Element::I32),
                       b.cast(Opcode::Narrow, b.cast(Opcode::SExt, sum, Element::I64), Element::I32),
                       b.conditional(all_true({}), same, same)[0],
                       loop(b, n, {sum}, [](ir::Builder&, const Values& taken) { return Values{taken[1]}; }).result()};
  Value* pointer = p;
  std::string expected = "p";
  for (Value* index : ways) {
    pointer = b.elementwise(Opcode::Offset, {pointer, index}, {1});
    expected = "offset(" + expected + ", bitcast(add(m, n)))";
  }
  EXPECT_EQ(simplified(pointer), expected);
}

TEST_F(Simplify, LoopsKeepOnlyWhatVariesAndIsUsed) {
  ir::Op& op = loop(b, n, {m, m}, [&](ir::Builder& body, const Values& taken) {
    return Values{body.binary(Opcode::Xor, taken[1], body.binary(Opcode::Mul, m, n)),
                  body.binary(Opcode::Add, taken[2], taken[1])};
  });
  EXPECT_EQ(simplified(op.result(0)), "for(0, n, 1, m)");
  EXPECT_EQ(op.regions[0].ops.size(), 1);
}

TEST_F(Simplify, AMapWithShortBranchesBecomesTileArithmetic) {
  Value* x = load({Element::F32, {8}});
  ir::Op& map = b.add(Opcode::Map, {all_true({8}), x}, {x->type});
  b.add_region(map, {ir::Type{Element::F32}}, [](ir::Builder& body, const Values& taken) {
    return body.conditional(
        body.with_constant(Opcode::FLt, taken[0], 0),
        [&](ir::Builder& arm, const Values&) { return Values{arm.elementwise(Opcode::Exp, taken)}; },
        [&](ir::Builder&, const Values&) { return taken; });
  });
  EXPECT_THAT(simplified(map.result()), testing::StartsWith("select(flt(load"));
}

TEST_F(Simplify, SpecializedArgumentsFold) {
  Value* value = b.binary(Opcode::Add, b.binary(Opcode::Mul, n, m), b.with_constant(Opcode::SRem, n, 8));
  function.parameters[2].multiple = 6;
  specialize(function, std::vector{ArgumentFact::None, ArgumentFact::One, ArgumentFact::MultipleOf16});
  EXPECT_EQ(function.parameters[2].multiple, 48);
  EXPECT_EQ(simplified(value), "n");
}

TEST_F(Simplify, TakesLongChainsAndDeepNests) {
  Value* chain = b.range(0, 12);
  for (int link = 0; link < 20000; ++link) {
    chain = b.reshape(b.binary(Opcode::Xor, chain, b.broadcast(n, chain->type.shape)),
                      link % 2 == 0 ? ir::Shape{3, 4} : ir::Shape{12});
  }
  int depth = 0;
  const ir::Builder::Body nest = [&](ir::Builder& body, const Values& taken) {
    return ++depth > 250 ? Values{body.binary(Opcode::Add, taken[1], chain)}
                         : loop(body, n, {taken[1]}, nest).result_values();
  };
  store(nest(b, {n, chain})[0]);
  simplify(function);
  ir::verify(function);
  EXPECT_EQ(count_operations(function, Opcode::Xor), 20000);
  EXPECT_EQ(count_operations(function, Opcode::For), 250);
}

}  // namespace
}  // namespace tilec::transform
