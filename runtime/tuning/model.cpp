#include "runtime/tuning/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <utility>

namespace tilec::tuning {
namespace {

/// The share of the costs' variance that is put down to the noise of timing.
constexpr double kNoise = 0.03;
constexpr double kUsualLength = 1;
constexpr std::array kOtherLengths = {0.4, 2.5, 6.0};
/// What a length must add to the logarithm of the likelihood to be believed. A few trials can fit anything.
constexpr double kLeastEvidence = 0.5;

/// `a` may be the shorter.
double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> standardised(std::vector<double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  for (double& value : values) value -= mean;
  const double deviation = std::sqrt(dot(values, values) / count);
  for (double& value : values) value = deviation > 0 ? value / deviation : 0;
  return values;
}

}  // namespace

Model::Model(std::vector<Place> places, std::vector<double> costs)
    : places_(std::move(places)), costs_(standardised(std::move(costs))), lengths_(places_.at(0).size(), kUsualLength) {
  double likelihood = fit();
  for (double& length : lengths_) {
    double chosen = length;
    double to_beat = likelihood + kLeastEvidence;
    for (const double other : kOtherLengths) {
      length = other;
      if (const double found = fit(); found > to_beat) {
        chosen = other;
        to_beat = likelihood = found;
      }
    }
    length = chosen;
  }
  fit();
}

double Model::covariance(const Place& a, const Place& b) const {
  double squares = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    const double step = (a[axis] - b[axis]) / lengths_[axis];
    squares += step * step;
  }
  const double distance = std::sqrt(3 * squares);
  return (1 + distance) * std::exp(-distance);
}

std::vector<double> Model::whiten(std::vector<double> values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::vector<double>& row = factor_[i];
    values[i] = (values[i] - std::inner_product(row.begin(), row.end() - 1, values.begin(), 0.0)) / row.back();
  }
  return values;
}

double Model::fit() {
  factor_.clear();
  double log_determinant = 0;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    std::vector<double> row(i);
    for (std::size_t j = 0; j < i; ++j) row[j] = covariance(places_[i], places_[j]);
    row = whiten(std::move(row));
    const double variance = std::max(1 - dot(row, row), 0.0) + kNoise;
    row.push_back(std::sqrt(variance));
    log_determinant += std::log(variance);
    factor_.push_back(std::move(row));
  }
  whitened_costs_ = whiten(costs_);
  return -(dot(whitened_costs_, whitened_costs_) + log_determinant) / 2;
}

double Model::expected_improvement(const Place& place) const {
  std::vector<double> covariances;
  for (const Place& known : places_) covariances.push_back(covariance(place, known));
  const std::vector<double> weights = whiten(std::move(covariances));
  const double gain = std::ranges::min(costs_) - dot(weights, whitened_costs_);
  const double deviation = std::sqrt(std::max(1 - dot(weights, weights), 1e-12));
  const double z = gain / deviation;
  const double chance = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return (gain * chance) + (deviation * density);
}

}  // namespace tilec::tuning
