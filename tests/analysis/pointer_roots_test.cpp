#include "analysis/pointer_roots.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/kernel_text.h"

namespace tilec::analysis {
namespace {

using testing::ElementsAre;
using tests::named;

class PointerRootsOf : public testing::Test {
 protected:
  const ir::Value* parameter(int index) const { return function.body.argument(index); }

  ir::Function function = tests::read_kernel(R"(
    parameter A: ptr "void*" restrict read_only to "void" bytes=1
    parameter B: ptr "void*" restrict to "void" bytes=1
    parameter C: ptr "void*" read_only to "void" bytes=1
    parameter D: ptr "void*" to "void" bytes=1
    parameter n: i32 "int"
    body (%A: ptr, %B: ptr, %C: ptr, %D: ptr, %n: i32) {
      %true = constant true : bool
      %moved = offset %A, %n scale=4 : ptr
      %loaded = load %moved, %true : ptr
      %front, %back = for %n, %n, %n, %A, %B : ptr, ptr (%i: i32, %p: ptr, %q: ptr) {
        %read = offset %p, %i scale=4 : ptr
        yield %q, %p
      }
    })");
  PointerRoots roots{function};
};

TEST_F(PointerRootsOf, SwappedBuffersHaveBothRoots) {
  EXPECT_THAT(roots.roots(named(function, "read")).parameters, ElementsAre(0, 1));
  EXPECT_TRUE(roots.may_alias(named(function, "front"), named(function, "back")));
  EXPECT_FALSE(roots.may_alias(named(function, "front"), parameter(3)));
}

TEST_F(PointerRootsOf, RestrictOnEitherSideSeparatesParameters) {
  EXPECT_FALSE(roots.may_alias(named(function, "moved"), parameter(2)));
  EXPECT_TRUE(roots.may_alias(named(function, "moved"), parameter(0)));
  EXPECT_TRUE(roots.may_alias(parameter(2), parameter(3)));
  EXPECT_TRUE(roots.may_alias(named(function, "loaded"), parameter(1)));
}

TEST_F(PointerRootsOf, InvarianceNeedsBothPromisesOfEveryRoot) {
  EXPECT_TRUE(roots.is_invariant(named(function, "moved")));
  EXPECT_FALSE(roots.is_invariant(parameter(2)));
  EXPECT_FALSE(roots.is_invariant(named(function, "read")));
  EXPECT_FALSE(roots.is_invariant(named(function, "loaded")));
}

}  // namespace
}  // namespace tilec::analysis
