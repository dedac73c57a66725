#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "ir/function.h"
#include "runtime/devices/fault.h"

namespace tilec::devices::interp {

/// A scalar of the parameter's own size, or a vector for a pointer to work on in place.
struct Argument {
  template <typename T>
    requires std::is_arithmetic_v<T>
  Argument(T scalar) {
    std::memcpy(&bits, &scalar, sizeof scalar);
  }

  template <typename T>
  Argument(std::vector<T>& buffer)
      : bits(reinterpret_cast<std::uintptr_t>(buffer.data())), buffer_bytes(buffer.size() * sizeof(T)) {}

  std::uint64_t bits = 0;
  std::optional<std::size_t> buffer_bytes;
};

/// Verifies and runs a function with no device or driver around it: the reference for tests of passes and back ends.
/// Returns what it printed, or throws Fault.
///
///     std::vector<float> x(100, 1.0F);
///     interp::run(function, {x, 100}, {4, 1, 1});
std::string run(const ir::Function& function, const std::vector<Argument>& arguments,
                std::array<std::uint32_t, 3> grid = {1, 1, 1});

}  // namespace tilec::devices::interp
