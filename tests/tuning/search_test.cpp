#include "runtime/tuning/search.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <set>
#include <vector>

namespace tilec::tuning {
namespace {

using testing::ElementsAre;

Lattice lattice_of(const std::vector<std::size_t>& counts) {
  Lattice lattice;
  for (const std::size_t count : counts) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), 0);
    lattice.axes.push_back(axis_for(values));
  }
  return lattice;
}

TEST(Search, AnAxisGoesBySizeAndNotByTheOrderListed) {
  EXPECT_THAT(axis_for(std::vector<std::int64_t>{128, 32, 1024}), ElementsAre(0.5, 0, 1));
}

TEST(Search, ListedOrderPassesOverWhatIsRecorded) {
  Search search(lattice_of({2, 2}), Order::Listed);
  search.record({0, 1}, 5);
  std::vector<Point> points;
  while (const std::optional<Point> point = search.next()) points.push_back(*point);
  EXPECT_THAT(points, ElementsAre(Point{0, 0}, Point{1, 0}, Point{1, 1}));
}

TEST(Search, WithNoAxesThereIsOnePoint) {
  Search search({}, Order::Guided);
  EXPECT_EQ(search.next(), Point{});
  search.record({}, 1);
  EXPECT_EQ(search.next(), std::nullopt);
}

TEST(Search, GuidedGivesEveryPointOnceWhateverFails) {
  Lattice lattice = lattice_of({4, 5, 3});
  lattice.contains = [](const Point& point) { return point[0] != 2 || point[1] < 2; };
  Search search(lattice, Order::Guided);
  std::set<Point> seen;
  while (const std::optional<Point> point = search.next()) {
    EXPECT_TRUE(lattice.contains(*point) && seen.insert(*point).second);
    search.record(*point, (*point)[1] == 0 ? std::nullopt : std::optional(7.0));
  }
  EXPECT_EQ(seen.size(), 51);
}

TEST(Search, GuidedFindsTheBottomOfABowlInAFewPercentOfTheSpace) {
  const auto time_at = [](const Point& point) {
    const auto off = [&](std::size_t axis, double best) {
      return std::pow(static_cast<double>(point[axis]) - best, 2);
    };
    return 10 + (0.5 * off(0, 5)) + (0.3 * off(1, 2)) + (0.4 * off(2, 6));
  };
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Search search(lattice_of({8, 8, 8, 4}), Order::Guided, seed);
    double best = INFINITY;
    for (int trial = 0; trial < 50; ++trial) {
      const Point point = search.next().value();
      search.record(point, time_at(point));
      best = std::min(best, time_at(point));
    }
    EXPECT_EQ(best, 10) << seed;
  }
}

TEST(Search, GuidedLeavesAVastStretchInWhichNothingRuns) {
  Search search(lattice_of(std::vector<std::size_t>(12, 10)), Order::Guided);
  int trials = 0;
  for (Point point = search.next().value(); point[0] == 0 && trials < 1000; point = search.next().value(), ++trials) {
    search.record(point, std::nullopt);
  }
  EXPECT_LT(trials, 1000);
}

}  // namespace
}  // namespace tilec::tuning
