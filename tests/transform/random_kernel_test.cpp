#include "tests/transform/random_kernel.h"

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <span>

#include "analysis/axis_facts.h"
#include "ir/printer.h"
#include "ir/rewrite.h"
#include "transform/pad_to_power_of_two.h"
#include "transform/shapes.h"
#include "transform/simplify.h"

namespace tilec::transform {
namespace {

using tests::RandomKernel;
using tests::Words;

constexpr unsigned kSeeds = 400;

/// Each repeat that --gtest_repeat and --gtest_shuffle ask for tries other kernels.
unsigned first_seed() { return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * kSeeds : 0; }

bool has_only_powers_of_two(const ir::Function& function) {
  bool holds = true;
  ir::walk(function.body, [&](const ir::Op& op) {
    for (const auto& result : op.results) holds = holds && std::has_single_bit<std::uint64_t>(result->type.size());
  });
  return holds;
}

bool facts_hold(const analysis::Facts& facts, const ir::Shape& shape, std::span<const std::int64_t> elements) {
  const auto matches = [](analysis::LowBits low, std::int64_t number) {
    return analysis::LowBits::of(number, low.count) == low;
  };
  const auto strides = strides_of(shape);
  for (std::int64_t k = 0; k < ir::element_count(shape); ++k) {
    if (elements[k] < facts.bounds.least || elements[k] > facts.bounds.most || !matches(facts.low, elements[k]))
      return false;
    for (const int axis : long_axes(shape)) {
      const analysis::Run& run = facts.axes[axis].run;
      const bool starts = k / strides[axis] % shape[axis] % run.length == 0;
      if (starts ? !matches(run.start, elements[k])
                 : static_cast<std::int32_t>(elements[k - strides[axis]] + run.step) != elements[k]) {
        return false;
      }
    }
  }
  return true;
}

TEST(RandomKernels, AxisFactsHoldOfWhatTheInterpreterComputes) {
  for (unsigned seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    const RandomKernel kernel(seed);
    const Words output = kernel.run(kernel.function);
    const analysis::AxisFacts facts(kernel.function);
    std::span<const std::int64_t> rest = output;
    for (const ir::Value* value : kernel.stored) {
      ASSERT_TRUE(facts_hold(facts.facts(value), value->type.shape, rest))
          << "seed " << seed << ", word " << output.size() - rest.size() << "\n"
          << ir::print(kernel.function);
      rest = rest.subspan(value->type.size());
    }
  }
}

TEST(RandomKernels, SimplifyChangesNoResult) {
  for (unsigned seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    const RandomKernel kernel(seed);
    ir::Function variant = ir::clone(kernel.function);
    simplify(variant);
    ASSERT_EQ(kernel.run(variant), kernel.run(kernel.function)) << "seed " << seed << "\n"
                                                                << ir::print(kernel.function) << ir::print(variant);
  }
}

TEST(RandomKernels, PaddingChangesNoResult) {
  for (unsigned seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    const RandomKernel kernel(seed);
    const Words expected = kernel.run(kernel.function);
    ir::Function variant = ir::clone(kernel.function);
    if (seed % 2 == 0) simplify(variant);
    pad_to_power_of_two(variant);
    ASSERT_EQ(kernel.run(variant), expected) << "seed " << seed;
    simplify(variant);
    ASSERT_TRUE(has_only_powers_of_two(variant)) << "seed " << seed;
    ASSERT_EQ(kernel.run(variant), expected) << "seed " << seed << ", simplified";
  }
}

}  // namespace
}  // namespace tilec::transform
