#pragma once
#include <cstdint>
#include <string_view>

namespace tilec::devices::sim {

enum class Vendor : std::uint8_t { Nvidia, Amd };

/// A simulated GPU. These facts are kept apart from the compiler's, so that each checks the other.
struct Gpu {
  std::string_view name;
  Vendor vendor = Vendor::Nvidia;
  /// The number in the name: 80 for sm_80, and in hexadecimal 0x90a for gfx90a.
  int version = 0;
  unsigned warp_size = 32;
  /// The most that one block can have.
  int shared_bytes = 0;

  bool is_cdna() const { return vendor == Vendor::Amd && version < 0x1000; }
  bool is_rdna() const { return vendor == Vendor::Amd && version >= 0x1000; }
};

/// Throws support::UserError for an unknown name.
const Gpu& find_gpu(std::string_view name);

}  // namespace tilec::devices::sim
