#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/tuning/candidate.h"
#include "runtime/tuning/comparison.h"
#include "runtime/tuning/snapshot.h"

namespace tilec::tuning {

/// Runs candidates on the caller's buffers, checks them against the first that ran, and times them.
///
/// `check` and `time` leave the buffers changed. Call `restore` after them, whether they return or throw.
class Judge {
 public:
  /// Both must outlive it.
  Judge(const Subject& subject, const Call& call);

  /// Throws LaunchError if what the candidate writes could not be put back. Otherwise it makes sure that it can be.
  void protect_memory(const Candidate& candidate);
  /// Why it is not worth running, if it is not.
  std::optional<std::string> objection(const Candidate& candidate) const;
  /// Runs it with `assert` on, and says how its output differs, if it does. Throws what the launch throws.
  std::optional<std::string> check(const Candidate& candidate);
  /// For the one just checked.
  double time(const Candidate& candidate, std::optional<double> best_us) const;
  void restore() const;
  /// Makes the next candidate the reference.
  void forget_reference() { reference_.reset(); }

 private:
  struct Reference {
    Configuration configuration;
    Changes output;
    Reach writes;
    /// Of any candidate that has agreed with it.
    std::int64_t least_spilled_bytes = 0;
  };

  void launch(const Instance& instance, const LaunchOptions& options) const;
  std::optional<std::string> difference_in(std::size_t region, const Changes& output, const Reach& writes) const;

  const Subject& subject_;
  const Call& call_;
  Comparison comparison_;
  /// Taken only once a candidate has accepted the arguments, which may until then be another device's.
  std::optional<Snapshot> snapshot_;
  std::optional<Reference> reference_;
  /// The regions that the last run changed.
  std::vector<std::size_t> changed_;
};

}  // namespace tilec::tuning
