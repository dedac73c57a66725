#pragma once
#include <cstdint>
#include <string_view>

#include "codegen/gpu/chip.h"

namespace tilec::codegen::amdgpu {

enum class Generation : std::uint8_t { Cdna2, Cdna3, Cdna4, Rdna3, Rdna4 };

struct Architecture {
  std::string_view name;
  Generation generation;
  int shared_kib;

  /// These run 32 lanes and have WMMA; the others run 64 and have MFMA.
  bool is_rdna() const { return generation >= Generation::Rdna3; }
};

const Architecture& find_architecture(std::string_view name);
gpu::Chip describe(const Architecture& architecture);

}  // namespace tilec::codegen::amdgpu
