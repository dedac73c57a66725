#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/sim/simulation.h"

namespace tilec::devices::sim {
namespace {

using testing::Each;

/// What `lanes` get from an intrinsic, as the lane that each value came from if it is `%v`.
std::vector<int> sources(const std::string& target, const std::string& call, const std::vector<int>& lanes) {
  const Words all = by_lane(target, "%r = call i32 @llvm." + call);
  std::vector<int> picked;
  for (const int lane : lanes) picked.push_back(static_cast<int>(all[lane]) - 100);
  return picked;
}

using Sources = std::vector<int>;
/// What `sources` gives for a zero, and for 99.
constexpr int kZero = -100;
constexpr int kOld = -1;

TEST(NvidiaLanes, ShufflesKeepToSegmentsOfEight) {
  const auto shuffle = [](const std::string& mode, int amount, int bound) {
    return sources("sm_75",
                   fmt::format("nvvm.shfl.sync.{}.i32(i32 -1, i32 %v, i32 {}, i32 {})", mode, amount, 24 << 8 | bound),
                   {0, 7, 9, 12, 31});
  };
  EXPECT_EQ(shuffle("idx", 11, 31), (Sources{3, 3, 11, 11, 27}));
  EXPECT_EQ(shuffle("up", 2, 0), (Sources{0, 5, 9, 10, 29}));
  EXPECT_EQ(shuffle("down", 3, 31), (Sources{3, 7, 12, 15, 31}));
  EXPECT_EQ(shuffle("bfly", 9, 31), (Sources{0, 7, 0, 5, 22}));
}

TEST(NvidiaLanes, VotesAndReductionsCountTheirMembers) {
  const auto in_halves = [](const std::string& rest) {
    const Words all = by_lane("sm_80",
                              "%low = icmp ult i32 %t, 16\n%members = select i1 %low, i32 65535, i32 -65536\n"
                              "%few = icmp ult i32 %t, 3\n%signed = sub i32 %t, 4\n" +
                                  rest);
    return Words{all[0], all[31]};
  };
  const auto vote = [&](const std::string& name, const std::string& operand) {
    return in_halves("%b = call i1 @llvm.nvvm.vote." + name + ".sync(i32 %members, i1 " + operand +
                     ")\n%r = zext i1 %b to i32");
  };
  const auto reduce = [&](const std::string& name) {
    return in_halves("%r = call i32 @llvm.nvvm.redux.sync." + name + "(i32 %signed, i32 %members)");
  };
  EXPECT_EQ(in_halves("%r = call i32 @llvm.nvvm.vote.ballot.sync(i32 %members, i1 %few)"), (Words{7, 0}));
  EXPECT_EQ(vote("any", "%few"), (Words{1, 0}));
  EXPECT_EQ(vote("uni", "%few"), (Words{0, 1}));
  EXPECT_EQ(vote("all", "%low"), (Words{1, 0}));
  EXPECT_EQ(reduce("add"), (Words{56, 312}));
  EXPECT_EQ(reduce("min"), (Words{-4U, 12}));
  EXPECT_EQ(reduce("umax"), (Words{-1U, 27}));
}

TEST(AmdLanes, DppFollowsItsControls) {
  const auto dpp = [](int control, int rows = 15, int banks = 15, bool zeroes = false) {
    return sources(
        "gfx942",
        fmt::format("amdgcn.update.dpp(i32 99, i32 %v, i32 {}, i32 {}, i32 {}, i1 {})", control, rows, banks, zeroes),
        {0, 15, 17, 38, 63});
  };
  EXPECT_EQ(dpp(0b00'01'10'11), (Sources{3, 12, 18, 37, 60}));
  EXPECT_EQ(dpp(0x102), (Sources{2, kOld, 19, 40, kOld}));
  EXPECT_EQ(dpp(0x112), (Sources{kOld, 13, kOld, 36, 61}));
  EXPECT_EQ(dpp(0x112, 0b0111, 0b1101, true), (Sources{kZero, 13, kZero, kOld, kOld}));
  EXPECT_EQ(dpp(0x122), (Sources{14, 13, 31, 36, 61}));
  EXPECT_EQ(dpp(0x130), (Sources{1, 16, 18, 39, kOld}));
  EXPECT_EQ(dpp(0x134), (Sources{1, 16, 18, 39, 0}));
  EXPECT_EQ(dpp(0x138), (Sources{kOld, 14, 16, 37, 62}));
  EXPECT_EQ(dpp(0x13C), (Sources{63, 14, 16, 37, 62}));
  EXPECT_EQ(dpp(0x140), (Sources{15, 0, 30, 41, 48}));
  EXPECT_EQ(dpp(0x141), (Sources{7, 8, 22, 33, 56}));
  EXPECT_EQ(dpp(0x142), (Sources{kOld, kOld, 15, 31, 47}));
  EXPECT_EQ(dpp(0x143), (Sources{kOld, kOld, kOld, 31, 31}));
  EXPECT_EQ(dpp(0x153), (Sources{3, 3, 19, 35, 51}));
  EXPECT_EQ(sources("gfx1201", "amdgcn.update.dpp(i32 99, i32 %v, i32 357, i32 15, i32 15, i1 0)", {0, 17}),
            (Sources{5, 20}));
}

TEST(AmdLanes, OtherExchangesFollowTheirSelectors) {
  // Keeps bits 1 to 4 of the lane, sets bit 3 and flips bit 4.
  EXPECT_EQ(sources("gfx90a", fmt::format("amdgcn.ds.swizzle(i32 %v, i32 {})", 0b10000'01000'11110), {3, 49}),
            (Sources{26, 40}));
  EXPECT_EQ(sources("gfx90a", "amdgcn.ds.swizzle(i32 %v, i32 32795)", {0, 49}), (Sources{3, 50}));
  EXPECT_EQ(sources("gfx90a", "amdgcn.ds.bpermute(i32 %v, i32 %v)", {0, 60}), (Sources{25, 40}));
  EXPECT_EQ(sources("gfx1100", "amdgcn.ds.bpermute(i32 160, i32 %v)", {0}), Sources{8});
  EXPECT_EQ(sources("gfx90a", "amdgcn.readlane(i32 %v, i32 41)", {0, 60}), (Sources{41, 41}));
  EXPECT_EQ(sources("gfx1100", "amdgcn.permlane16(i32 0, i32 %v, i32 u0x30, i32 u0xC, i1 0, i1 0)", {1, 8, 17}),
            (Sources{3, 12, 19}));
  EXPECT_EQ(sources("gfx1100", "amdgcn.permlanex16(i32 0, i32 %v, i32 u0x30, i32 u0xC, i1 0, i1 0)", {1, 8, 17}),
            (Sources{19, 28, 3}));
}

TEST(AmdLanes, CountsAndBallotsSeeTheWholeWave) {
  EXPECT_EQ(by_lane("gfx942",
                    "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n%r = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, "
                    "i32 %low)"),
            counting(64));
  EXPECT_THAT(by_lane("gfx942",
                      "%is = icmp eq i32 %t, 37\n%all = call i64 @llvm.amdgcn.ballot(i1 %is)\n%high = lshr i64 %all, "
                      "32\n%r = trunc i64 %high to i32"),
              Each(32));
}

}  // namespace
}  // namespace tilec::devices::sim
