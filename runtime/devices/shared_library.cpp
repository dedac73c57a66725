#include "runtime/devices/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "support/error.h"

namespace tilec::devices {

SharedLibrary::SharedLibrary(std::span<const std::string> names) {
  for (const int only_if_loaded : {RTLD_NOLOAD, 0}) {
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | only_if_loaded);
      name_ = name;
      if (handle_ != nullptr) return;
    }
  }
  const char* reason = dlerror();
  throw support::UserError(fmt::format("its driver cannot be loaded ({})", reason != nullptr ? reason : name_));
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_, symbol); }

void SharedLibrary::fail_on_missing(const char* symbol) const {
  throw support::UserError(fmt::format("its driver is too old: {} has no {}", name_, symbol));
}

}  // namespace tilec::devices
