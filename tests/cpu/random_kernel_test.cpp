#include "tests/transform/random_kernel.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "ir/printer.h"
#include "ir/rewrite.h"
#include "tests/cpu/compiled.h"
#include "transform/simplify.h"

namespace tilec::codegen::cpu {
namespace {

constexpr unsigned kSeeds = 90;

/// Each repeat that --gtest_repeat and --gtest_shuffle ask for tries other kernels.
unsigned first_seed() { return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * kSeeds : 0; }

TEST(RandomKernels, ComputeWhatTheInterpreterDoes) {
  const std::vector<std::string> processors = tests::runnable_processors();
  for (unsigned seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    const tests::RandomKernel kernel(seed);
    const tests::Words expected = kernel.run(kernel.function);
    ir::Function variant = ir::clone(kernel.function);
    if (seed % 2 == 0) transform::simplify(variant);
    tests::Words input = kernel.input;
    tests::Words output(expected.size());
    tests::CompiledKernel(processors[seed % processors.size()], variant).run({&input, &output}, kernel.scalars);
    ASSERT_EQ(output, expected) << "seed " << seed << "\n" << ir::print(variant);
  }
}

}  // namespace
}  // namespace tilec::codegen::cpu
