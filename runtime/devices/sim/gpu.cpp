#include "runtime/devices/sim/gpu.h"

#include <fmt/format.h>

#include <array>

#include "support/error.h"

namespace tilec::devices::sim {
namespace {

constexpr int kKibibyte = 1024;

constexpr std::array kGpus = {
    Gpu{"sm_75", Vendor::Nvidia, 75, 32, 64 * kKibibyte},    Gpu{"sm_80", Vendor::Nvidia, 80, 32, 163 * kKibibyte},
    Gpu{"sm_86", Vendor::Nvidia, 86, 32, 99 * kKibibyte},    Gpu{"sm_89", Vendor::Nvidia, 89, 32, 99 * kKibibyte},
    Gpu{"sm_90", Vendor::Nvidia, 90, 32, 227 * kKibibyte},   Gpu{"sm_100", Vendor::Nvidia, 100, 32, 227 * kKibibyte},
    Gpu{"sm_120", Vendor::Nvidia, 120, 32, 99 * kKibibyte},  Gpu{"gfx90a", Vendor::Amd, 0x90a, 64, 64 * kKibibyte},
    Gpu{"gfx942", Vendor::Amd, 0x942, 64, 64 * kKibibyte},   Gpu{"gfx950", Vendor::Amd, 0x950, 64, 160 * kKibibyte},
    Gpu{"gfx1100", Vendor::Amd, 0x1100, 32, 64 * kKibibyte}, Gpu{"gfx1201", Vendor::Amd, 0x1201, 32, 64 * kKibibyte},
};

}  // namespace

const Gpu& find_gpu(std::string_view name) {
  for (const Gpu& gpu : kGpus) {
    if (gpu.name == name) return gpu;
  }
  throw support::UserError(fmt::format("there is no simulator for '{}'", name));
}

}  // namespace tilec::devices::sim
