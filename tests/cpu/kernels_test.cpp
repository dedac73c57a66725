// Kernels that steer the CPU back end onto each of its paths, compared with the interpreter.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "codegen/cpu/compile.h"
#include "frontend/frontend.h"
#include "ir/rewrite.h"
#include "support/error.h"
#include "tests/cpu/compiled.h"
#include "transform/reports.h"
#include "transform/simplify.h"

namespace tilec::codegen::cpu {
namespace {

using tests::Words;

constexpr int kWords = 8192;

/// `body` has `int* X`, `int* Y` and `int N`, and `AT(rows, columns, pitch)` for a box of indices.
ir::Function instantiate(const std::string& body, const std::string& promise = "") {
  const std::string source = fmt::format(
      "#define AT(rows, columns, pitch) ((0 ... rows)[:, newaxis] * (pitch) + 0 ... columns)\n"
      "kernel void k({0} int* X, {0} int* Y, int N) {{\n{1}\n}}\n",
      promise, body);
  frontend::Compilation compilation = frontend::Program("k.tl", source, {}).instantiate("k", {});
  support::require(!compilation.functions.empty(), "the test's kernel has errors");
  return std::move(compilation.functions[0]);
}

ir::Function prepare(const ir::Function& kernel) {
  ir::Function copy = ir::clone(kernel);
  transform::drop_asserts(copy);
  transform::simplify(copy);
  return copy;
}

Output compile_one(const ir::Function& kernel, Stage stage) {
  ir::Module module;
  module.functions.push_back(prepare(kernel));
  return compile(std::move(module), "cpu", {}, stage);
}

/// Small ints, so that sums of products are exact in float too.
Words some_ints(unsigned seed) {
  std::mt19937 random(seed);
  Words words(kWords);
  for (std::int64_t& word : words) word = static_cast<std::int64_t>(random() % 20 << 32 | random() % 20);
  return words;
}

void expect_as_interpreted(const std::string& body, const Words& sizes) {
  const ir::Function kernel = instantiate(body);
  for (const std::string& processor : tests::runnable_processors()) {
    const tests::CompiledKernel compiled(processor, prepare(kernel));
    for (const std::int64_t n : sizes) {
      std::vector<Words> expected = {some_ints(1), some_ints(2)};
      std::vector<Words> got = expected;
      tests::interpret(kernel, {&expected[0], &expected[1]}, {n});
      compiled.run({&got[0], &got[1]}, {n});
      ASSERT_TRUE(got == expected) << processor << ", N = " << n << "\n" << body;
    }
  }
}

TEST(CpuKernels, MasksEndAnywhereInARow) {
  for (const char* mask : {"i < N", "i <= N && i % 3 != 0", "(uint)(i - 5) < N", "i >= N", "N - 2 * i > 0",
                           "(long)i * 3 < N", "(char)(i + 100) < (char)N", "i + 2147483600 < N"}) {
    expect_as_interpreted(
        fmt::format("int i[100] = 0 ... 100; @({0}) Y[i] = X[i]; Y[i + 100] = {0} ? X[i] : -1;", mask),
        {-1, 0, 1, 15, 16, 17, 64, 99, 100, 120, 2147483647});
  }
}

TEST(CpuKernels, IndicesThatWrapAreNotTakenForNeighbours) {
  expect_as_interpreted("int i[64] = 0 ... 64; Y[i] = X[(uchar)(i + N)]; Y[200 + (char)(i + N)] = i;",
                        {0, 100, 200, 255});
  expect_as_interpreted("uint i[64] = 0 ... 64; Y[i] = i + N < 64 ? X[i + N] : 0;", {0, -1, -20, -64, 5});
  expect_as_interpreted("int i[64] = 0 ... 64; int* far = X + 2147483648L; @(i >= 5) Y[i] = far[i + N - 5];",
                        {-2147483648});
}

TEST(CpuKernels, AStrideMayTurnOutToBeOne) {
  expect_as_interpreted("int i[70] = 0 ... 70; @(i < 67) Y[300 + i * N] = X[300 + i * N] + i;", {1, 2, -1, -3});
}

TEST(CpuKernels, ALoadSeesNoLaterStore) {
  expect_as_interpreted("int i[100] = 0 ... 100; Y[i + N] = Y[i + 20];", {0, 19, 20, 21, 40});
  expect_as_interpreted("int i[100] = 0 ... 100; int old[100] = Y[i]; Y[N] = -1; X[i] = old;", {0, 50});
  expect_as_interpreted("int* p[4, 40] = Y + AT(4, 40, N); *p += 1;", {0, 1, 39, 40});
  expect_as_interpreted("int* p[4, 40] = Y + AT(4, 40, 40); *p += ^(^(*p) * N);", {3});
}

TEST(CpuKernels, CarriedTilesChangeAllAtOnce) {
  expect_as_interpreted(R"(
    int at[20, 20] = AT(20, 20, 20);
    int a[20, 20] = X[at], b[20, 20] = Y[at], c[20, 20] = 1;
    for (int k = 0; k < N; k++) {
      auto old = a;
      a = b + ^a;
      b = old;
      if (k % 2 == 0) c = dot(c & 3, a & 3, c); else c = flip(c, 1);
    }
    Y[at] = a; Y[at + 400] = b; Y[at + 800] = c;)",
                        {0, 1, 2, 5});
}

TEST(CpuKernels, TransposesOfAnyExtentsAndTypes) {
  for (const char* type : {"bool", "char", "half", "int", "double"}) {
    expect_as_interpreted(fmt::format(R"(
      {0} x[37, 21] = X[AT(37, 21, 21)];
      Y[AT(21, 37, 37)] = ^x;
      Y[1000 + reshape(0 ... 777, 21, 1, 37)] = trans(reshape(x, 37, 1, 21), 2, 1, 0);)",
                                      type),
                          {0});
  }
}

TEST(CpuKernels, ADotSkipsOnlyWhatMakesNoDifference) {
  const std::string product = R"(
    int m[23, 1] = (0 ... 23)[:, newaxis], n[150] = 0 ... 150, k[20] = 0 ... 20;
    float acc[23, 150] = 1;
    for (int done = 0; done < 50; done += 20) {
      float a[23, 20] = done + k < N ? X[m * 60 + done + k] : 0;
      float b[20, 150] = done + k[:, newaxis] < N + 3 ? X[(done + k[:, newaxis]) * 150 + n] : 0;
      @(m < done / 4) Y[8000 + m * 150 + n] = EARLY;
      acc += a @ b;
    }
    @(m < N && n < 3 * N) Y[m * 150 + n] = acc;
  )";
  const Words sizes = {0, 1, 6, 7, 21, 22, 43, 60};
  expect_as_interpreted("#define EARLY 0\n" + product, sizes);
  expect_as_interpreted("#define EARLY acc\n" + product, sizes);
  expect_as_interpreted("#define EARLY 0\n" + product + "Y[5000] = sum((int)acc);", sizes);
}

TEST(CpuKernels, ReductionsAndScansOfLongRaggedRows) {
  expect_as_interpreted(R"(
    int at[3, 301] = AT(3, 301, 301);
    int x[3, 301] = 0 ... 301 < N ? X[at] : 7;
    Y[0 ... 3] = sum(x, 1); Y[3 ... 6] = argmax(x, 1); Y[6 ... 307] = reduce_min(x, 0);
    Y[400 + at] = cumsum(x, 1); Y[1400 + at] = exclusive_scan(x, max, 9, 0);)",
                        {0, 150, 301});
}

TEST(CpuKernels, ManyNestsRunAsFunctionsOfTheirOwn) {
  expect_as_interpreted(R"(
    int i[40] = 0 ... 40;
    int x[40] = X[i];
    for (int k = 0; k < N; k++) {
      static for (int j = 0; j < 14; j++) { x += sum(x) ^ k; @(i < N + j) Y[40 * j + i] = x; }
    })",
                        {0, 30});
}

TEST(CpuKernels, AFusedChainNeedsNoScratch) {
  const auto scratch_bytes = [](const std::string& body, const std::string& promise) {
    return compile_one(instantiate(body, promise), Stage::LlvmText).kernels[0].scratch_bytes;
  };
  const std::string copy = "int i[4096] = 0 ... 4096; @(i < N) Y[i] = exp(X[i]) * X[i];";
  EXPECT_EQ(scratch_bytes(copy, "restrict"), 0);
  EXPECT_GE(scratch_bytes(copy, ""), 4096 * 4);
  EXPECT_EQ(scratch_bytes("int i[4096] = 0 ... 4096; @(i < N) Y[i] += i;", ""), 0);
}

TEST(CpuKernels, TheCodeDoesNotGrowWithTheTile) {
  const auto code_bytes = [](int side) {
    const auto body =
        fmt::format("float x[{0}, {0}] = X[AT({0}, {0}, N)]; Y[AT({0}, {0}, N)] = cumsum(x @ ^x, 1);", side);
    return compile_one(instantiate(body), Stage::Object).code.size();
  };
  EXPECT_LT(code_bytes(1024), code_bytes(128) * 5 / 4);
}

TEST(CpuKernels, AKernelMayBeNamedAsAFunctionThatItCalls) {
  ir::Function kernel = instantiate("Y[0 ... 64] = 100 * sin(X[0 ... 64]);");
  std::vector<Words> expected = {some_ints(1), some_ints(2)};
  std::vector<Words> got = expected;
  tests::interpret(kernel, {&expected[0], &expected[1]}, {0});
  kernel.name = "sinf";
  tests::CompiledKernel("cpu", prepare(kernel)).run({&got[0], &got[1]}, {0});
  EXPECT_TRUE(got == expected);
}

}  // namespace
}  // namespace tilec::codegen::cpu
