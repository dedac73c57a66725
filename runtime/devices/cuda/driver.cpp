#include "runtime/devices/cuda/driver.h"

#include <fmt/format.h>

#include <array>

#include "runtime/devices/shared_library.h"
#include "support/error.h"

namespace tilec::devices::cuda {

Driver::Driver(const std::string& library) {
  const SharedLibrary loaded(std::array{library.empty() ? std::string("libcuda.so.1") : library});
#define TILEC_BIND(member, symbol, ...) loaded.bind(member, #symbol);
  TILEC_CUDA_FUNCTIONS(TILEC_BIND)
#undef TILEC_BIND
  const Result started = init(0);
  if (started != kSuccess) throw support::UserError("its driver does not start: " + describe(started));
}

std::string Driver::describe(Result result) const {
  const char* name = nullptr;
  const char* text = nullptr;
  if (error_name(result, &name) != kSuccess || error_text(result, &text) != kSuccess) {
    return fmt::format("error {}", result);
  }
  return fmt::format("{} ({})", name, text);
}

void Driver::fail(Result result, std::string_view doing) const {
  throw support::UserError(fmt::format("cuda: cannot {}: {}", doing, describe(result)));
}

}  // namespace tilec::devices::cuda
