#pragma once
#include <vector>

namespace tilec::tuning {

/// Coordinates, each between 0 and 1.
using Place = std::vector<double>;

/// Guesses a cost everywhere from its values in a few places, and says how unsure the guess is.
///
/// It is a Gaussian process with a Matérn 3/2 covariance. Each axis has its own length, fitted by likelihood, so an
/// axis that makes no difference soon stops attracting trials. Fitting takes time cubic in the number of places.
class Model {
 public:
  /// One cost for each place, and at least one place.
  Model(std::vector<Place> places, std::vector<double> costs);

  /// By how much the cost at `place` can be expected to fall below the least so far, counting a rise as 0.
  double expected_improvement(const Place& place) const;

 private:
  double covariance(const Place& a, const Place& b) const;
  /// Multiplies by the inverse of `factor_`.
  std::vector<double> whiten(std::vector<double> values) const;
  /// Sets the last two members for the present lengths, and gives the logarithm of their likelihood.
  double fit();

  std::vector<Place> places_;
  /// Scaled to a mean of 0 and a variance of 1.
  std::vector<double> costs_;
  std::vector<double> lengths_;
  /// The rows of the Cholesky factor of the places' covariance.
  std::vector<std::vector<double>> factor_;
  std::vector<double> whitened_costs_;
};

}  // namespace tilec::tuning
