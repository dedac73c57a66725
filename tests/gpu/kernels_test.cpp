// Kernels that take the lowering's rarer ways, on the simulators.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/fixture/on_every_device.h"

namespace tilec::test {
namespace {

class Lowered : public OnEveryDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, Lowered, testing::Values("sim:sm_80", "sim:gfx942"), test_name);

class Matrices : public OnEveryDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, Matrices,
                         testing::Values("sim:sm_75", "sim:sm_80", "sim:sm_90", "sim:gfx90a", "sim:gfx942",
                                         "sim:gfx1100", "sim:gfx1201"),
                         test_name);

std::vector<int> transposed(int rows, int columns) {
  std::vector<int> numbers;
  for (int k = 0; k < rows * columns; ++k) numbers.push_back(k % rows * columns + k / rows);
  return numbers;
}

std::string transpose(int rows, int columns, int warps) {
  return fmt::format(R"(
const tunable int NUM_WARPS = {{{2}}};
kernel void k(int* X) {{
  int x[{0}, {1}] = X[reshape(0 ... ({0} * {1}), {0}, {1})];
  X[reshape(0 ... ({0} * {1}), {1}, {0})] = trans(x);
}})",
                     rows, columns, warps);
}

TEST_P(Lowered, TransposesWithinOneWarp) {
  EXPECT_EQ(run(transpose(32, 32, 1), iota<int>(1024)), transposed(32, 32));
  EXPECT_EQ(run(transpose(4, 128, 1), iota<int>(512)), transposed(4, 128));
}

TEST_P(Lowered, TransposesATileLargerThanSharedMemoryInParts) {
  EXPECT_EQ(run(transpose(256, 128, 16), iota<int>(32768)), transposed(256, 128));
}

TEST_P(Lowered, GathersFromATileThatIsStagedInParts) {
  std::vector<long> want;
  for (long i = 0; i < 8192; ++i) want.push_back(i * 77 % 8192);
  EXPECT_EQ(run(R"(
const tunable int NUM_WARPS = {16};
kernel void k(long* X) { int i[8192] = 0 ... 8192; long x[8192] = X[i]; X[i] = gather(x, i * 77 % 8192, 0); })",
                iota<long>(8192)),
            want);
}

TEST_P(Lowered, ReducesColumnsWhosePartialResultsWouldNotFit) {
  std::vector<int> want = iota<int>(32768);
  for (int i = 0; i < 8192; ++i) want[i] = 4 * i + 6 * 8192;
  EXPECT_EQ(run(R"(
const tunable int NUM_WARPS = {16};
kernel void k(int* X) { X[0 ... 8192] = sum(X[reshape(0 ... 32768, 4, 8192)], 0); })",
                iota<int>(32768)),
            want);
}

TEST_P(Lowered, CarriesATileThatIsTransposedInEachIteration) {
  // Five turns of three axes are two.
  std::vector<int> want;
  for (int k = 0; k < 512; ++k) want.push_back(k % 64 * 8 + k / 64);
  EXPECT_EQ(run(R"(
kernel void k(int* X, int n) {
  int x[8, 8, 8] = reshape(0 ... 512, 8, 8, 8);
  for (int turn = 0; turn < n; turn++) x = trans(x, 1, 2, 0);
  X[reshape(0 ... 512, 8, 8, 8)] = x;
})",
                std::vector<int>(512), 5),
            want);
}

struct Product {
  const char* a;
  const char* b;
  const char* function;
  int m;
  int n;
  int k;
  /// The operands lie in memory with K outermost in a, and innermost in b.
  bool is_transposed;
};

TEST_P(Matrices, EveryInstructionGivesTheProduct) {
  for (const auto& [a_type, b_type, function, m, n, k, is_transposed] :
       {Product{"half", "half", "dot", 64, 32, 32, true}, Product{"half", "half", "dot", 16, 16, 16, false},
        Product{"half", "half", "dot", 128, 128, 16, false}, Product{"bfloat16", "bfloat16", "dot", 64, 16, 128, true},
        Product{"bfloat16", "bfloat16", "dot", 32, 32, 16, false},
        Product{"bfloat16", "bfloat16", "dot", 16, 32, 16, true}, Product{"char", "char", "dot", 32, 32, 32, false},
        Product{"char", "char", "dot", 16, 16, 32, true}, Product{"uchar", "char", "dot", 16, 16, 32, false},
        Product{"float", "float", "dot_tf32", 32, 32, 8, false}, Product{"float", "float", "dot_tf32", 16, 16, 8, true},
        Product{"double", "double", "dot", 16, 32, 8, false}}) {
    std::vector<int> a(m * k);
    std::vector<int> b(k * n);
    const int least = std::string(a_type) == "uchar" ? 100 : -50;
    for (int i = 0; i < m * k; ++i) a[i] = i * i % 101 + least;
    for (int i = 0; i < k * n; ++i) b[i] = i * 7 % 97 - 48;
    std::vector<int> want(m * n);
    for (int i = 0; i < m * n * k; ++i) {
      const int row = i / k / n;
      const int column = i / k % n;
      want[i / k] +=
          is_transposed ? a[i % k * m + row] * b[column * k + i % k] : a[row * k + i % k] * b[i % k * n + column];
    }
    const std::string source = fmt::format(R"(
auto read(int* X, const int rows, const int columns) {{
  if ({6}) return trans(X[reshape(0 ... (rows * columns), columns, rows)]);
  else return X[reshape(0 ... (rows * columns), rows, columns)];
}}
kernel void k(int* C, int* A, int* B) {{
  C[reshape(0 ... ({3} * {4}), {3}, {4})] = {2}(({0})read(A, {3}, {5}), ({1})read(B, {5}, {4}));
}})",
                                           a_type, b_type, function, m, n, k, is_transposed);
    EXPECT_EQ(run(source, std::vector<int>(m * n), a, b), want) << source;
  }
}

}  // namespace
}  // namespace tilec::test
