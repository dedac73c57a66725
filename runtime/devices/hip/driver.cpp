#include "runtime/devices/hip/driver.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "runtime/devices/shared_library.h"
#include "support/error.h"

namespace tilec::devices::hip {
namespace {

std::vector<std::string> system_libraries() {
  // The runtime is slow to load, so first look for the kernel's driver, on Linux or WSL.
  if (access("/dev/kfd", F_OK) != 0 && access("/dev/dxg", F_OK) != 0) {
    throw support::UserError("there is no AMD GPU driver (no /dev/kfd)");
  }
  return {"libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so.5", "libamdhip64.so"};
}

}  // namespace

Driver::Driver(const std::string& library) {
  const SharedLibrary loaded(library.empty() ? system_libraries() : std::vector{library});
#define TILEC_BIND(member, symbol, ...) loaded.bind(member, #symbol);
  TILEC_HIP_FUNCTIONS(TILEC_BIND)
#undef TILEC_BIND
  loaded.bind(error_name, "hipGetErrorName");
  loaded.bind_optional(properties, "hipGetDevicePropertiesR0600");
  if (properties == nullptr) {
    loaded.bind(properties, "hipGetDeviceProperties");
    architecture_offset = kArchitectureOffsetBefore6;
  }
  const Result started = init(0);
  if (started != kSuccess) throw support::UserError(fmt::format("its driver does not start: {}", error_name(started)));
}

std::string Driver::architecture(int gpu) const {
  alignas(std::max_align_t) std::array<char, kPropertiesBytes> bytes = {};
  check(properties(bytes.data(), gpu), "read a GPU's properties");
  const std::string name = &bytes[architecture_offset];
  return name.substr(0, name.find(':'));
}

void Driver::fail(Result result, std::string_view doing) const {
  throw support::UserError(fmt::format("hip: cannot {}: {}", doing, error_name(result)));
}

}  // namespace tilec::devices::hip
