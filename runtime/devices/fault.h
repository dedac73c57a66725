#pragma once
#include <array>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilec::devices {

enum class FaultKind : std::uint8_t { OutOfBounds, Misaligned, Race, Assertion, MultipleOf, Align, Deadlock };

/// As reports spell it: `out of bounds`, `multiple_of`.
std::string_view name_of(FaultKind kind);

/// A kernel's mistake at run time. A launch throws it.
struct Fault : std::exception {
  FaultKind kind = FaultKind::OutOfBounds;
  std::string file;
  /// 0 if unknown.
  int line = 0;
  std::array<std::int64_t, 3> program = {};
  /// The element's index on each axis of its tile; empty for a scalar, or where `thread` is given.
  std::vector<std::int64_t> element;
  /// The thread in its block, for a simulator's memory fault.
  std::optional<int> thread;
  /// An assertion's text, or a phrase such as `load of 4 bytes at byte 404 of 'X', which has 404 bytes`.
  std::string detail;

  const char* what() const noexcept override { return detail.c_str(); }
};

/// `k.tl:3: fault: assertion: weights are never negative`, and a line that names the program and the element.
std::string to_string(const Fault& fault);

}  // namespace tilec::devices
