#pragma once
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "runtime/devices/device.h"
#include "tilec/argument.h"
#include "tilec/buffer.h"

namespace tilec::tuning {

using Bytes = std::vector<std::byte>;
/// What each region that differs from a Snapshot holds, by its number.
using Changes = std::map<std::size_t, Bytes>;

/// A copy, on the host, of what a launch's memory held before a sweep. Its functions throw only the API's exceptions.
class Snapshot {
 public:
  /// Arguments that overlap make one region.
  struct Region {
    devices::Address address = 0;
    Bytes original;
    /// The positions of those that point into it.
    std::vector<std::size_t> arguments;
  };

  /// It passes over pointers that come with no size.
  Snapshot(devices::Device& device, devices::Stream stream, std::span<const Argument> arguments,
           std::span<const Span<void>> other_memory);

  const std::vector<Region>& regions() const { return regions_; }

  Changes changes() const;
  void restore(std::size_t region) const;
  /// Writes only the regions that have changed: the others may be mapped read-only.
  void restore_all() const;

 private:
  devices::Device& device_;
  devices::Stream stream_;
  std::vector<Region> regions_;
};

}  // namespace tilec::tuning
