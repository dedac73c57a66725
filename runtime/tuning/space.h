#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/tuning/search.h"
#include "runtime/tuning/subject.h"

namespace tilec::tuning {

/// Every configuration of a kernel, as points of a lattice, without listing them.
///
/// The swept macros are the first axes and the metaparameters follow. Macros can change which metaparameters there are,
/// and their candidates, so each combination of macros has lists of its own, and the lattice may have holes.
class Space {
 public:
  /// Throws tilec::Error for a sweep that makes no sense.
  explicit Space(const Subject& subject);

  /// It stops at the largest value of its type.
  std::uint64_t size() const { return size_; }
  /// Changes with the preprocessed source of any configuration, and with any list.
  const std::string& fingerprint() const { return fingerprint_; }
  /// It refers to this.
  Lattice lattice() const;

  Configuration at(const Point& point) const;
  std::optional<Point> locate(const Configuration& configuration) const;

 private:
  /// Candidates by metaparameter.
  using Lists = std::map<std::string, std::vector<std::int64_t>>;

  void add_combination(const Subject& subject, const Macros& macros, const Lists& swept);
  const Lists& lists_at(const Point& point) const;
  bool contains(const Point& point) const;

  std::vector<std::pair<std::string, std::vector<std::string>>> macros_;
  std::vector<std::string> metaparameters_;
  /// For each combination of macros, with the last macro fastest.
  std::vector<Lists> lists_;
  std::uint64_t size_ = 0;
  std::string fingerprint_;
};

}  // namespace tilec::tuning
