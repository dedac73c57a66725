#include "transform/carry_offsets.h"

#include <gtest/gtest.h>

#include "ir/rewrite.h"
#include "tests/analysis/kernel_text.h"
#include "tests/transform/random_kernel.h"

namespace tilec::transform {
namespace {

using tests::Words;

int count_tiles_from_control_flow(const ir::Function& function) {
  int count = 0;
  ir::walk(function.body, [&](const ir::Op& op) {
    for (const auto& result : op.results) count += !op.regions.empty() && !result->type.is_scalar() ? 1 : 0;
  });
  return count;
}

TEST(CarryOffsets, SeesThroughNestedLoopsAndConditions) {
  ir::Function kernel = tests::read_kernel(R"(body (%X: ptr, %N: i32) {
    %zero = constant 0 : i32
    %one = constant 1 : i32
    %i = range : i32[4]
    %base = broadcast %X : ptr[4]
    %first = offset %base, %i scale=8 : ptr[4]
    %p, %j = for %zero, %N, %one, %first, %i : ptr[4], i32[4] (%a: i32, %outer: ptr[4], %count: i32[4]) {
      %moved = for %zero, %a, %one, %outer : ptr[4] (%b: i32, %inner: ptr[4]) {
        %later = slt %zero, %b : bool
        %next = if %later : ptr[4] {
          %step = broadcast %b : i32[4]
          %further = offset %inner, %step scale=8 : ptr[4]
          yield %further
        } {
          yield %inner
        }
        yield %next
      }
      %amount = broadcast %a : i32[4]
      %less = sub %count, %amount : i32[4]
      yield %moved, %less
    }
    %true = constant true : bool
    %all = broadcast %true : bool[4]
    %wide = sext %j : i64[4]
    store %p, %wide, %all
  })");
  carry_offsets(kernel);
  EXPECT_EQ(count_tiles_from_control_flow(kernel), 0);
  Words x(8);
  tests::interpret(kernel, {&x}, {4});
  EXPECT_EQ(x, (Words{0, 0, 0, 0, -6, -5, -4, -3}));
}

TEST(CarryOffsets, ChangesNoResultOfRandomKernels) {
  int removed = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    const tests::RandomKernel kernel(seed);
    ir::Function variant = ir::clone(kernel.function);
    carry_offsets(variant);
    removed += count_tiles_from_control_flow(kernel.function) - count_tiles_from_control_flow(variant);
    ASSERT_EQ(kernel.run(variant), kernel.run(kernel.function)) << "seed " << seed;
  }
  EXPECT_GT(removed, 0);
}

}  // namespace
}  // namespace tilec::transform
