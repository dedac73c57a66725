// The forms that the back ends rely on. What programs compute is tested in tests/language and tests/conformance.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "frontend/frontend.h"
#include "ir/verifier.h"

namespace tilec::frontend {
namespace {

using ir::Opcode;

ir::Function compile(const std::string& source) {
  const Program program("k.tl", source, {});
  Compilation result = program.instantiate("k", {});
  if (result.functions.empty()) throw std::runtime_error(result.diagnostics.render());
  ir::verify(result.functions[0], ir::Dialect::Stable);
  return std::move(result.functions[0]);
}

ir::Function lower(const std::string& statements) {
  return compile("kernel void k(float* X, int* I, int N, uint U) { int i[32] = 0 ... 32; float x[32] = X[i];\n" +
                 statements + "}");
}

std::vector<const ir::Op*> find(const ir::Function& function, Opcode opcode) {
  std::vector<const ir::Op*> ops;
  ir::walk(function.body, [&](const ir::Op& op) {
    if (op.opcode == opcode) ops.push_back(&op);
  });
  return ops;
}

std::size_t count(const std::string& statements, Opcode opcode) { return find(lower(statements), opcode).size(); }

int depth_of(const ir::Region& region) {
  int depth = 0;
  for (const auto& op : region.ops) {
    for (const ir::Region& inner : op->regions) depth = std::max(depth, depth_of(inner) + 1);
  }
  return depth;
}

TEST(Lowering, CountedLoopsAreFor) {
  for (const char* head :
       {"int n = 0; n < N; n++", "int n = N; n > 0; n = n - 2", "long n = 0; cdiv(N, 4) >= n; n += U",
        "; N != 0; X += 4, --N", "uint n = 0; n < U; n = 3 + n"}) {
    EXPECT_EQ(count(fmt::format("for ({}) {{ if (*I) continue; x += 1; }}", head), Opcode::For), 1U) << head;
  }
}

TEST(Lowering, OtherLoopsAreWhile) {
  for (const char* loop : {"for (int n = 0; n < N; n++) N--;", "for (int n = 0; n < N; n++) n++;",
                           "for (int n = 0; n < *I; n++) {}", "for (int n = 1; n < N; n += n) {}",
                           "for (int n = 0; n < N; n++) if (*I) break;", "for (char n = 0; n < N; n++) {}"}) {
    EXPECT_EQ(count(loop, Opcode::While), 1U) << loop;
  }
}

TEST(Lowering, ALoopCarriesOnlyWhatItAssigns) {
  const ir::Function function = lower("for (int n = 0; n < N; n++) { float y[32] = x; y += i; x = y; }");
  const ir::Op& loop = *find(function, Opcode::For).at(0);
  ASSERT_EQ(loop.results.size(), 1U);
  EXPECT_EQ(loop.result()->name, "x");
}

TEST(Lowering, FusesOnlyWithinOneExpression) {
  EXPECT_EQ(count("x = x * x - 1; x += x * 2; X[i] -= x * x;", Opcode::MulAdd), 3U);
  EXPECT_EQ(count("auto y = x * x; x = y + 1; x = (float)(x * x) + 1;", Opcode::MulAdd), 0U);
}

TEST(Lowering, UnsignedArithmeticNeverReachesAnOffsetDirectly) {
  for (const auto& [index, opcode] : {std::pair("U + 1", Opcode::ZExt), std::pair("(int)(U + 1)", Opcode::Bitcast)}) {
    const ir::Function function = lower(fmt::format("X[{}] = 0;", index));
    EXPECT_NE(ir::defined_by(find(function, Opcode::Offset).back()->operands[1], opcode), nullptr) << index;
  }
}

TEST(Lowering, ABoundsCheckMasksASmallerLoadWithoutAReduction) {
  EXPECT_EQ(count("int rows[32] = N + i; @(rows[:, newaxis] < N && i < N) { auto y = X[i] + X[0]; }", Opcode::Reduce),
            0U);
  EXPECT_EQ(count("@(x > 0) x = X[0];", Opcode::Reduce), 1U);
}

TEST(Lowering, ABuiltInOperatorIsOneOperationEvenUnderAMask) {
  const ir::Function function = lower("@(i < N) i = warp_reduce((uchar)i, max);");
  const ir::Region& region = find(function, Opcode::Reduce).at(0)->regions[0];
  ASSERT_EQ(region.ops.size(), 1U);
  EXPECT_EQ(region.ops[0]->opcode, Opcode::UMax);
}

TEST(Lowering, LibraryCodeHasThePlaceOfTheCall) {
  const ir::Function function = lower("\n  N = argmax(x);");
  for (const ir::Op* op : find(function, Opcode::Reduce)) {
    EXPECT_EQ(std::pair(op->location.line, op->location.column), std::pair(3, 7));
  }
  EXPECT_EQ(function.files, std::vector<std::string>{"k.tl"});
}

TEST(Lowering, FlatChainsStayShallow) {
  std::string choices;
  std::string exits;
  for (int n = 0; n < 1000; ++n) {
    choices += fmt::format("if (I[{0}] == N) x += {0}; else ", n);
    exits += fmt::format("int v{0} = I[{0}]; if (v{0} == N) return; ", n);
  }
  EXPECT_LE(depth_of(lower(choices + ";").body), 16);
  EXPECT_LE(depth_of(lower(exits + "*I = v0 + v500;").body), 16);
}

TEST(Lowering, APromiseIsDroppedOnlyWhereItIsBroken) {
  const ir::Function function = compile(R"(
kernel void k(read_only int* A, read_only int* B, write_only int* C, int n) {
  int* p = n ? B : C;
  p[&A[n] - A] = *A;
})");
  EXPECT_TRUE(function.parameters[0].is_read_only);
  EXPECT_FALSE(function.parameters[1].is_read_only);
  EXPECT_TRUE(function.parameters[2].is_write_only);
}

TEST(Lowering, TritonsMultipleOfSaysNothingOfLaterAssignments) {
  const ir::Function function =
      compile("kernel void k(int a __multipleof(8), multiple_of(8) int b) { a /= 2; b /= 2; }");
  EXPECT_EQ(function.parameters[0].multiple, 8);
  EXPECT_EQ(find(function, Opcode::Assert).size(), 1U);
  EXPECT_EQ(find(function, Opcode::Assume).size(), 1U);
}

}  // namespace
}  // namespace tilec::frontend
