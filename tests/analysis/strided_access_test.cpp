#include "analysis/strided_access.h"

#include <gmock/gmock.h>

#include <string>

#include "tests/analysis/kernel_text.h"

namespace tilec::analysis {
namespace {

using testing::ElementsAre;
using tests::named;

/// %p is X + (top + rows) * pitch + columns, and %mask is top + rows < N && columns <= N && (something else).
ir::Function box(const std::string& pitch) {
  return tests::read_kernel(R"(body (%X: ptr, %top: i32, %N: i32) {
    %eight = constant 8 : i32
    %seven = constant 7 : i32
    %r = range : i32[4]
    %tops = broadcast %top : i32[4]
    %row = add %tops, %r : i32[4]
    %column_of_rows = reshape %row : i32[4, 1]
    %rows = broadcast %column_of_rows : i32[4, 8]
    %c = range : i32[8]
    %row_of_columns = reshape %c : i32[1, 8]
    %columns = broadcast %row_of_columns : i32[4, 8]
    %pitch = broadcast %)" + pitch +
                            R"( : i32[4, 8]
    %starts = mul %rows, %pitch : i32[4, 8]
    %index = add %starts, %columns : i32[4, 8]
    %base = broadcast %X : ptr[4, 8]
    %p = offset %base, %index scale=4 : ptr[4, 8]
    %squares = mul %columns, %columns : i32[4, 8]
    %q = offset %base, %squares scale=4 : ptr[4, 8]
    %limit = broadcast %N : i32[4, 8]
    %above = slt %rows, %limit : bool[4, 8]
    %left = ule %columns, %limit : bool[4, 8]
    %diagonal = slt %index, %limit : bool[4, 8]
    %both = and %above, %left : bool[4, 8]
    %mask = and %both, %diagonal : bool[4, 8]
    %either = or %above, %left : bool[4, 8]
  })");
}

TEST(StridedAccess, APointerTileIsABaseAndAStrideForEachAxis) {
  const ir::Function kernel = box("N");
  const ir::Value* n = kernel.body.argument(2);
  const auto strided = find_strides(named(kernel, "p"));
  ASSERT_TRUE(strided);
  EXPECT_EQ(strided->base, kernel.body.argument(0));
  EXPECT_EQ(strided->strides[0], (Polynomial{{{{n}, 4}}}));
  EXPECT_EQ(strided->strides[1].constant(), 4);
  EXPECT_THAT(strided->offset.terms,
              ElementsAre(testing::Pair(testing::UnorderedElementsAre(kernel.body.argument(1), n), 4)));
  EXPECT_FALSE(find_strides(named(kernel, "q")));
}

TEST(StridedAccess, AddressesAreDistinctOnlyIfRowsCannotOverlap) {
  EXPECT_TRUE(has_distinct_addresses(named(box("eight"), "p"), 4));
  EXPECT_FALSE(has_distinct_addresses(named(box("eight"), "p"), 8));
  EXPECT_FALSE(has_distinct_addresses(named(box("seven"), "p"), 4));
  EXPECT_FALSE(has_distinct_addresses(named(box("N"), "p"), 4));
}

TEST(StridedAccess, AMaskHasABoundForEachTermOnOneAxis) {
  const ir::Function kernel = box("eight");
  const Polynomial top{{{{kernel.body.argument(1)}, 1}}};
  const Polynomial n{{{{kernel.body.argument(2)}, 1}}};
  EXPECT_THAT(find_bounds(named(kernel, "mask")),
              ElementsAre(AxisBound{.axis = 0, .comparison = ir::Opcode::Slt, .start = top, .limit = n},
                          AxisBound{.axis = 1, .comparison = ir::Opcode::Ule, .limit = n}));
  EXPECT_THAT(find_bounds(named(kernel, "either")), testing::IsEmpty());
}

}  // namespace
}  // namespace tilec::analysis
