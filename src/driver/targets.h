#pragma once
#include <array>
#include <cstdint>
#include <string_view>

namespace tilec::driver {

enum class Family : std::uint8_t { Nvptx, Amdgpu, Cpu };

/// What code is compiled for.
struct Target {
  std::string_view name;
  Family family = Family::Cpu;
  int warp_size = 32;
  /// Defined while the source is preprocessed.
  std::string_view macro;
};

/// Each family from its oldest target to its newest. `cpu` also stands for every CPU that LLVM has a name for.
inline constexpr std::array kTargets = {
    Target{"sm_75", Family::Nvptx, 32, "__NVPTX__"},     Target{"sm_80", Family::Nvptx, 32, "__NVPTX__"},
    Target{"sm_86", Family::Nvptx, 32, "__NVPTX__"},     Target{"sm_89", Family::Nvptx, 32, "__NVPTX__"},
    Target{"sm_90", Family::Nvptx, 32, "__NVPTX__"},     Target{"sm_100", Family::Nvptx, 32, "__NVPTX__"},
    Target{"sm_120", Family::Nvptx, 32, "__NVPTX__"},    Target{"gfx90a", Family::Amdgpu, 64, "__AMDGPU__"},
    Target{"gfx942", Family::Amdgpu, 64, "__AMDGPU__"},  Target{"gfx950", Family::Amdgpu, 64, "__AMDGPU__"},
    Target{"gfx1100", Family::Amdgpu, 32, "__AMDGPU__"}, Target{"gfx1201", Family::Amdgpu, 32, "__AMDGPU__"},
    Target{"cpu", Family::Cpu, 32, "__CPU__"},
};

/// Null if the table has no such name.
constexpr const Target* find_target(std::string_view name) {
  for (const Target& target : kTargets) {
    if (target.name == name) return &target;
  }
  return nullptr;
}

}  // namespace tilec::driver
