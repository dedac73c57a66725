#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "frontend/frontend.h"
#include "support/error.h"

namespace tilec::frontend {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

template <typename Named>
std::vector<std::string> names_of(const std::vector<Named>& items) {
  std::vector<std::string> names;
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

constexpr const char* kTuned = R"(
tunable int UNUSED = {1, 2};
tunable int ROWS = {4, 8};
tunable bool WIDE = {false, true};
tunable int FACTOR;
const int THREADS = NUM_THREADS;
const int TWICE = 2 * ROWS;
int scaled(int n) { return n * FACTOR; }
kernel void first(int* P) { int UNUSED = 1; *P = WIDE ? scaled(1) : TWICE + UNUSED; }
kernel void second(int* P) grid(STEP) {
  const int BASE = 16;
  tunable int STEP = {BASE, 2 * BASE};
  tunable int NUM_WARPS = {2, 8};
  static_assert(THREADS == NUM_WARPS * WARP_SIZE);
})";

TEST(Program, AKernelIsTunedOverWhatItsTextReaches) {
  const Program program("k.tl", kTuned, {});
  ASSERT_THAT(names_of(program.kernels()), ElementsAre("first", "second"));
  EXPECT_THAT(names_of(program.kernels()[0].tunables), ElementsAre("ROWS", "WIDE", "FACTOR"));
  ASSERT_THAT(names_of(program.kernels()[1].tunables), ElementsAre("STEP", "NUM_WARPS"));
  EXPECT_THAT(program.kernels()[1].tunables[0].candidates, ElementsAre(16, 32));
}

TEST(Program, EachKernelSeesTheFileWithItsOwnWarps) {
  const Program program("k.tl", kTuned, {});
  const Compilation result = program.instantiate_all({.warp_size = 64});
  ASSERT_EQ(result.diagnostics.render(), "");
  EXPECT_EQ(result.functions[0].num_threads(), 256);
  EXPECT_EQ(result.functions[1].num_threads(), 128);
}

TEST(Program, AValueIsNeededOnlyWhereTheArmThatUsesItIsKept) {
  const Program program("k.tl", kTuned, {});
  EXPECT_FALSE(program.instantiate("first", {}).diagnostics.has_errors());
  EXPECT_TRUE(program.instantiate("first", {{{"WIDE", 1}}}).diagnostics.has_errors());
  EXPECT_FALSE(program.instantiate("first", {{{"WIDE", 1}, {"FACTOR", 3}}}).diagnostics.has_errors());
}

TEST(Program, RefusesPicksThatTheFileCannotTake) {
  const Program program("k.tl", kTuned, {});
  for (const Picks& picks : std::vector<Picks>{{{"ROW", 1}},
                                               {{"WIDE", 2}},
                                               {{"ROWS", 1L << 31}},
                                               {{"NUM_WARPS", 3}},
                                               {{"NUM_THREADS", 128}},
                                               {{"WARP_SIZE", 64}}}) {
    EXPECT_THROW(program.check({picks}), support::UserError) << picks.begin()->first;
  }
  EXPECT_THROW(program.instantiate("third", {}), support::UserError);
}

TEST(Program, UnmarkedKernelsAreTheVoidFunctionsThatNothingCalls) {
  const Program program("k.tl", R"(#include <cuda.tl>
void fill(int* p) { *p = 1; }
void bump(auto& x) { x += 1; }
void early(int* p) { *p = sum(0 ... 4); }
void sum(int* p) { fill(p); })",
                        {});
  EXPECT_THAT(names_of(program.kernels()), ElementsAre("early", "sum"));
}

TEST(Program, ListsEveryTableButPassesOnlyThoseUsed) {
  const Program program("k.tl", R"(
__constant__ int* unused = alloc_const int[4];
__constant__ double* used = alloc_const double[3];
kernel void k(double* P) { *P = used[1]; })",
                        {});
  const Compilation result = program.instantiate("k", {});
  EXPECT_THAT(names_of(result.tables), ElementsAre("unused", "used"));
  ASSERT_THAT(names_of(result.functions.at(0).parameters), ElementsAre("P", "used"));
  EXPECT_EQ(result.functions[0].parameters[1].table_bytes, 24);
}

TEST(Program, GivesNoFunctionsAfterAnError) {
  const Program program("k.tl", "kernel void good() {} kernel void bad() { missing(); }", {});
  EXPECT_THAT(program.instantiate_all({}).functions, IsEmpty());
  EXPECT_EQ(program.instantiate("good", {}).functions.size(), 1U);
}

TEST(Program, InstantiatesOnSeveralThreads) {
  const Program program("k.tl", "tunable int T; kernel void k(float* P) { P[0 ... T] = sort(P[0 ... T], 0); }", {});
  std::vector<std::int64_t> values(4);
  {
    std::vector<std::jthread> threads;
    for (std::size_t k = 0; k < values.size(); ++k) {
      threads.emplace_back([&, k] {
        values[k] = program.instantiate("k", {{{"T", k + 5}}}).functions.at(0).metaparameters.at(0).value;
      });
    }
  }
  EXPECT_THAT(values, ElementsAre(5, 6, 7, 8));
}

TEST(EvaluateInteger, ComputesInLongWithTheLibrary) {
  EXPECT_EQ(evaluate_integer("cdiv(N, T) * 2", {{"N", (1L << 33) + 1}, {"T", 4}}), (1L << 32) + 2);
}

TEST(EvaluateInteger, RefusesAnythingElse) {
  for (const char* text : {"", "N +", "M", "N / 0", "1.5", "0 ... 4", "get_program_id(0)", "1), other = (2"}) {
    EXPECT_THROW(evaluate_integer(text, {{"N", 1}}), support::UserError) << text;
  }
}

}  // namespace
}  // namespace tilec::frontend
