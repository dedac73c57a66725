#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/tuning/records.h"
#include "runtime/tuning/subject.h"
#include "tilec/argument.h"

namespace tilec::tuning {

/// An integer's magnitude rounded up to a power of two, with its sign. 0 stays 0, and 2^62 is the most.
std::int64_t round_for_key(const Argument& argument);

/// The winners of one subject, wherever they are kept: in the cache, and in its tuning file if it has one.
class Winners {
 public:
  /// The subject must outlive it. Reads the tuning file, and throws tilec::Error if that exists and is not one.
  explicit Winners(const Subject& subject);

  Key key_for(Picks arguments) const;
  /// Those that a launch which does not sweep may take, oldest first: the tuning file's, or with none the cache's.
  std::vector<Winner> stored() const;
  /// Of those equally near, the last.
  static std::optional<Winner> nearest(const std::vector<Winner>& winners, const Key& key);
  /// The nearest in the tuning file, or with none the cache's for just this key.
  std::optional<Winner> find(const Key& key) const;
  [[noreturn]] void throw_none_is_stored(const Picks& arguments) const;

  /// It replaces any with the same key. Throws tilec::Error if the tuning file cannot be changed.
  void add(const Key& key, const Trial& best);

 private:
  const Subject& subject_;
  /// With no arguments.
  Key key_;
  std::vector<Winner> shipped_;
};

}  // namespace tilec::tuning
