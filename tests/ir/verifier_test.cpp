#include "ir/verifier.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "ir/builder.h"
#include "ir/reader.h"
#include "support/error.h"

namespace tilec::ir {
namespace {

using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string violation_in_kernel(const std::string& kernel, Dialect dialect = Dialect::Stable) {
  try {
    read_module("tir 1\nkernel k {\n" + kernel + "\n}", "k.tir", dialect);
  } catch (const support::SourceError& error) {
    return error.what();
  }
  return "none";
}

std::string violation_in(const std::string& lines, Dialect dialect = Dialect::Stable) {
  return violation_in_kernel(R"(body (%p: ptr, %n: i32, %x: f32, %h: f16, %b: bool) {
    %ns = range : i32[4]
    %bs = broadcast %b : bool[4]
    %xs = broadcast %x : f32[2, 4]
    )" + lines + "\n}",
                             dialect);
}

void expect_violations(const Cases& cases) {
  for (const auto& [lines, message] : cases) EXPECT_THAT(violation_in(lines), HasSubstr(message)) << lines;
}

TEST(Verifier, ChecksElementwiseOperations) {
  expect_violations({{"%r = add %n, %n : i32", "none"},
                     {"%r = add %n : i32", "number of operands"},
                     {"add %n, %n", "number of results"},
                     {"%r = add %n, %ns : i32[4]", "shapes differ"},
                     {"%r = add %b, %b : bool", "does not take"},
                     {"%r = exp %h : f16", "does not take"},
                     {"%r = slt %n, %n : i32", "wrong element type"},
                     {"%r = sext %b : i32", "does not convert"},
                     {"%r = narrow %n : bool", "does not convert"},
                     {"%r = bitcast %x : i64", "does not convert"},
                     {"%r = select %n, %x, %x : f32", "must be bool"},
                     {"%r = offset %p, %n : ptr", "out of range"},
                     {"%r = assume %n : i32", "out of range"},
                     {"%r = add %n, %n : i32 {}", "number of regions"}});
}

TEST(Verifier, ChecksShapes) {
  expect_violations({{"%r = constant bits=256 : i8", "do not fit"},
                     {"%r = range start=2147483646 : i32[3]", "out of range"},
                     {"%r = program_id axis=3 : i32", "out of range"},
                     {"%r = pack %n : i32[2]", "number of operands"},
                     {"%r = broadcast %ns : i32[8]", "stretch"},
                     {"%r = broadcast %n : i32[1024, 1025]", "limit of 1048576"},
                     {"%r = broadcast %n : i32[2147483647, 2147483647, 2147483647]", "limit"},
                     {"%r = reshape %ns : i32[5]", "sizes differ"},
                     {"%r = transpose %xs order=[1, 1] : f32[4, 4]", "each axis once"},
                     {"%r = transpose %xs order=[1, 0] : f32[2, 4]", "wrong shape"},
                     {"%r = remap %ns : i32[2]", "out of range"},
                     {"%r = remap %xs divisor=1 : f32[2, 2]", "only along the axis"},
                     {"%r = gather %ns, %ns : i32[2]", "index"},
                     {"%r = dot %xs, %xs, %xs : f32[2, 4]", "shapes must be"},
                     {"%r = ballot %bs width=8 : i64[4]", "divides"},
                     {"%r = shuffle %ns, %bs width=4 : i32[4]", "amount"}});
}

TEST(Verifier, ChecksEffects) {
  expect_violations({{"%r = load %p, %b : bool", "no bool"},
                     {"%r = load %p, %bs : i32[4]", "shapes differ"},
                     {"%r = atomic %p, %x, %b kind=add : f32", "does not take"},
                     {"%r = atomic_load %p, %b : f16", "does not take"},
                     {"print %b, %n \"%d\"", "wrong type"},
                     {"print %b \"%n\"", "malformed"},
                     {"print %b \"%d\"", "number of operands"}});
}

TEST(Verifier, ChecksRegions) {
  const std::string reduce = "%r = reduce %ns axes=[0] : i32 (%u: i32, %v: i32) {\n";
  expect_violations({{reduce + "yield %n }", "none"},
                     {reduce + "yield %x }", "yields the wrong"},
                     {reduce + "fence\n yield %u }", "cannot stand"},
                     {reduce + "if %b { assert %b } {}\n yield %u }", "cannot stand"},
                     {reduce + "%w = reshape %u : i32[1]\n yield %u }", "cannot stand"},
                     {"%r = reduce %xs axes=[1, 0] : f32 (%u: f32, %v: f32) { yield %u }", "ascending"},
                     {"%r = scan %ns exclusive=1 : i32[4] (%u: i32, %v: i32) { yield %u }", "number of operands"},
                     {"map %bs { assert %b }", "none"},
                     {"map %bs, %ns {}", "wrong arguments"},
                     {"if %bs {} {}", "scalar bool"},
                     {"%r = if %b : i32 { yield %n } {}", "yields the wrong"},
                     {"for %n, %n, %x (%i: i32) {}", "scalar integers"},
                     {"while {} {}", "yields the wrong"}});
}

TEST(Verifier, OnlyPassesMayUseTheInternalDialect) {
  for (const char* lines : {"exit", "%r = load %p, %b vector=1 : i32", "%r = stage %ns : i32[4]<offsets=[1, 2]>"}) {
    EXPECT_THAT(violation_in(lines), HasSubstr("stable"));
    EXPECT_EQ(violation_in(lines, Dialect::Internal), "none");
  }
}

TEST(Verifier, ChecksLayouts) {
  const std::string spread = "i32[4]<registers=[], lanes=[1, 2, 0, 0, 0], warps=[0, 0]>";
  const Cases cases = {{"%r = range : " + spread, "none"},
                       {"%r = add %ns, %ns : " + spread, "layouts differ"},
                       {"%r = range : i32[4]<registers=[], lanes=[1, 2], warps=[]>", "lanes and warps"},
                       {"%r = range : i32[4]<registers=[1], lanes=[1, 2, 0, 0, 0], warps=[0, 0]>", "distinct"},
                       {"%r = range : i32[4]<registers=[], lanes=[1, 0, 0, 0, 0], warps=[0, 0]>", "exactly"}};
  for (const auto& [lines, message] : cases) EXPECT_THAT(violation_in(lines, Dialect::Internal), HasSubstr(message));
}

TEST(Verifier, ChecksTheKernel) {
  const Cases cases = {{"num_warps 3\nbody {}", "num_warps"},
                       {"num_warps 32\nwarp_size 64\nbody {}", "1024 threads"},
                       {"warp_size 16\nbody {}", "warp_size"},
                       {"parameter n: i32\nbody {}", "each parameter"},
                       {"parameter n: i32\nbody (%n: i64) {}", "parameter's type"},
                       {"parameter p: ptr multiple=12\nbody (%p: ptr) {}", "power of two"},
                       {"parameter p: ptr to \"S\" bytes=4 (m: i32 at 2)\nbody (%p: ptr) {}", "outside its struct"},
                       {"grid (%n: i32) { yield %n }\nbody (%n: i32) {}", "three i64"},
                       {"grid { %i = program_id : i32 }\nbody {}", "the grid holds only"},
                       {"body { fence @1:2:3 }", "location"}};
  for (const auto& [kernel, message] : cases) EXPECT_THAT(violation_in_kernel(kernel), HasSubstr(message)) << kernel;
}

TEST(Verifier, AValueIsNotVisibleAfterItsRegion) {
  Function function{.name = "k"};
  Builder builder(function.body);
  Value* inner = nullptr;
  const auto define = [&](Builder& arm, const Values&) {
    inner = arm.constant(Element::I32, 1);
    return Values{};
  };
  builder.conditional(builder.constant(Element::Bool, 1), define, define);
  EXPECT_NO_THROW(verify(function));
  builder.binary(Opcode::Add, inner, inner);
  EXPECT_THROW(verify(function), support::InternalError);
}

}  // namespace
}  // namespace tilec::ir
