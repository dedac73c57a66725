#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "runtime/tuning/model.h"

namespace tilec::tuning {

/// An index along each axis.
using Point = std::vector<std::size_t>;

struct Lattice {
  /// For each index of each axis, where it lies between 0 and 1. Values that lie close are taken to perform alike.
  std::vector<std::vector<double>> axes;
  /// Whether a point stands for a configuration. The one whose indices are all 0 does.
  std::function<bool(const Point&)> contains = [](const Point&) { return true; };
};

/// An axis on which the values are evenly spaced, by size.
std::vector<double> axis_for(std::span<const std::int64_t> values);

enum class Order : std::uint8_t {
  /// As the candidates are listed, with the last axis fastest.
  Listed,
  /// As listed until one runs, then a few at random, then always the one that a Model of the times expects most of.
  Guided,
};

/// How many points a guided search should be asked for at once. It learns nothing within a batch.
inline constexpr std::size_t kMostInGuidedBatch = 4;

/// Decides what to try next. In either order it gives each point once, and in the end gives them all.
class Search {
 public:
  Search(Lattice lattice, Order order, std::uint64_t seed = 0);

  /// It may be called again before the last point is recorded.
  std::optional<Point> next();
  /// With no time for one that was not Ok. The point need not have come from `next`.
  void record(const Point& point, std::optional<double> microseconds);

 private:
  struct Result {
    Point point;
    /// The logarithm of its time, or infinity.
    double cost = 0;
  };

  bool is_untried(const Point& point) const;
  Place place_of(const Point& point) const;
  std::optional<Point> next_listed();
  Point random_point();
  std::optional<Point> next_random();
  std::vector<Point> shortlist(const std::vector<Result>& ranked);
  Model fit_model(const std::vector<Result>& ranked) const;
  std::optional<Point> next_promising();

  Lattice lattice_;
  Order order_;
  std::mt19937_64 random_;
  /// Nothing before it in the listed order is untried.
  std::optional<Point> cursor_;
  /// Each point given or recorded, and whether its result is still to come.
  std::map<Point, bool> is_pending_;
  std::vector<Result> results_;
  std::size_t timed_ = 0;
};

}  // namespace tilec::tuning
