#include "runtime/tuning/search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

namespace tilec::tuning {
namespace {

/// If this many in a row do not run, what they share may be the cause, and the search looks elsewhere.
constexpr std::size_t kListedPatience = 256;
constexpr std::size_t kTimedBeforeModel = 6;
constexpr std::size_t kRandomDraws = 512;
constexpr std::size_t kLeaders = 3;
/// These two bound the time of a step. The model sees the fastest results and the latest.
constexpr std::size_t kMostFitted = 96;
constexpr std::size_t kMostNeighbours = 32;
/// Past this many times the best, how slow a configuration is says nothing about where the fast ones are.
constexpr double kHopelessRatio = 4;

}  // namespace

std::vector<double> axis_for(std::span<const std::int64_t> values) {
  std::vector<std::int64_t> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const auto steps = static_cast<double>(std::max<std::size_t>(values.size(), 2) - 1);
  std::vector<double> axis;
  for (const std::int64_t value : values) {
    axis.push_back(static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin()) / steps);
  }
  return axis;
}

Search::Search(Lattice lattice, Order order, std::uint64_t seed)
    : lattice_(std::move(lattice)), order_(order), random_(seed), cursor_(Point(lattice_.axes.size())) {}

std::optional<Point> Search::next() {
  std::optional<Point> point;
  if (order_ == Order::Guided && (timed_ > 0 || results_.size() >= kListedPatience)) {
    point = timed_ < kTimedBeforeModel ? next_random() : next_promising();
  }
  if (!point) point = next_listed();
  if (point) is_pending_[*point] = true;
  return point;
}

void Search::record(const Point& point, std::optional<double> microseconds) {
  is_pending_[point] = false;
  results_.push_back({point, microseconds ? std::log(*microseconds) : std::numeric_limits<double>::infinity()});
  timed_ += microseconds ? 1 : 0;
}

bool Search::is_untried(const Point& point) const { return !is_pending_.contains(point) && lattice_.contains(point); }

Place Search::place_of(const Point& point) const {
  Place place;
  for (std::size_t axis = 0; axis < point.size(); ++axis) place.push_back(lattice_.axes[axis][point[axis]]);
  return place;
}

std::optional<Point> Search::next_listed() {
  while (cursor_ && !is_untried(*cursor_)) {
    std::size_t axis = cursor_->size();
    for (; axis > 0 && ++(*cursor_)[axis - 1] == lattice_.axes[axis - 1].size(); --axis) (*cursor_)[axis - 1] = 0;
    if (axis == 0) cursor_.reset();
  }
  return cursor_;
}

Point Search::random_point() {
  Point point;
  for (const std::vector<double>& axis : lattice_.axes) point.push_back(random_() % axis.size());
  return point;
}

std::optional<Point> Search::next_random() {
  for (std::size_t draw = 0; draw < kRandomDraws; ++draw) {
    if (Point point = random_point(); is_untried(point)) return point;
  }
  return std::nullopt;
}

/// The points that differ from a leader along one axis, and a sample of the rest.
std::vector<Point> Search::shortlist(const std::vector<Result>& ranked) {
  std::set<Point> points;
  for (const Result& leader : std::span(ranked).first(kLeaders)) {
    for (std::size_t axis = 0; axis < lattice_.axes.size(); ++axis) {
      const std::size_t count = lattice_.axes[axis].size();
      Point point = leader.point;
      for (std::size_t i = 0; i < std::min(count, kMostNeighbours); ++i) {
        point[axis] = count > kMostNeighbours ? random_() % count : i;
        points.insert(point);
      }
    }
  }
  for (std::size_t draw = 0; draw < kRandomDraws; ++draw) points.insert(random_point());
  std::erase_if(points, [&](const Point& point) { return !is_untried(point); });
  return {points.begin(), points.end()};
}

Model Search::fit_model(const std::vector<Result>& ranked) const {
  const double worst = std::min(ranked[timed_ - 1].cost, ranked.front().cost + std::log(kHopelessRatio));
  std::map<Point, double> seen;
  for (const Result& result : std::span(ranked).first(std::min(ranked.size(), kMostFitted / 2))) {
    seen[result.point] = result.cost;
  }
  for (auto result = results_.rbegin(); result != results_.rend() && seen.size() < kMostFitted; ++result) {
    seen[result->point] = result->cost;
  }
  // Taking those still to come as middling keeps the points of one batch apart.
  for (const auto& [point, is_pending] : is_pending_) {
    if (is_pending) seen[point] = ranked[timed_ / 2].cost;
  }
  std::vector<Place> places;
  std::vector<double> costs;
  for (const auto& [point, cost] : seen) {
    places.push_back(place_of(point));
    costs.push_back(std::min(cost, worst));
  }
  return {std::move(places), std::move(costs)};
}

std::optional<Point> Search::next_promising() {
  std::vector<Result> ranked = results_;
  std::ranges::sort(ranked, {}, [](const Result& result) { return std::tie(result.cost, result.point); });
  const Model model = fit_model(ranked);
  std::optional<Point> best;
  double most = 0;
  for (Point& point : shortlist(ranked)) {
    const double improvement = model.expected_improvement(place_of(point));
    if (best && improvement <= most) continue;
    best = std::move(point);
    most = improvement;
  }
  return best;
}

}  // namespace tilec::tuning
