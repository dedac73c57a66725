#pragma once
// The part of the HIP runtime that tilec calls, declared here so that building needs no ROCm. A test compares it with
// hip_runtime_api.h.

#include <cstddef>
#include <string>
#include <string_view>

namespace tilec::devices::hip {

using Result = int;
/// A module, function, stream or event.
using Handle = void*;

inline constexpr Result kSuccess = 0;
inline constexpr int kFunctionLocalBytes = 3;
inline constexpr int kCopyToDevice = 1;
inline constexpr int kCopyToHost = 2;

/// Only hipDeviceProp_t names a GPU's architecture. ROCm 6 laid it out anew, behind a new symbol.
inline constexpr std::size_t kArchitectureOffsetBefore6 = 396;
inline constexpr std::size_t kArchitectureOffsetSince6 = 1160;
/// More than either layout takes.
inline constexpr std::size_t kPropertiesBytes = 4096;

// X(member, symbol, parameters...). Each returns a Result.
#define TILEC_HIP_FUNCTIONS(X)                                                                                   \
  X(init, hipInit, unsigned)                                                                                     \
  X(device_count, hipGetDeviceCount, int*)                                                                       \
  X(device_name, hipDeviceGetName, char*, int, int)                                                              \
  X(current_device, hipGetDevice, int*)                                                                          \
  X(set_device, hipSetDevice, int)                                                                               \
  X(synchronize_device, hipDeviceSynchronize, void)                                                              \
  X(synchronize_stream, hipStreamSynchronize, Handle)                                                            \
  X(allocate, hipMalloc, void**, std::size_t)                                                                    \
  X(free, hipFree, void*)                                                                                        \
  X(fill, hipMemset, void*, int, std::size_t)                                                                    \
  X(copy, hipMemcpyAsync, void*, const void*, std::size_t, int, Handle)                                          \
  X(load_module, hipModuleLoadData, Handle*, const void*)                                                        \
  X(unload_module, hipModuleUnload, Handle)                                                                      \
  X(get_function, hipModuleGetFunction, Handle*, Handle, const char*)                                            \
  X(function_attribute, hipFuncGetAttribute, int*, int, Handle)                                                  \
  X(launch, hipModuleLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    Handle, void**, void**)                                                                                      \
  X(create_event, hipEventCreate, Handle*)                                                                       \
  X(destroy_event, hipEventDestroy, Handle)                                                                      \
  X(record_event, hipEventRecord, Handle, Handle)                                                                \
  X(synchronize_event, hipEventSynchronize, Handle)                                                              \
  X(elapsed_milliseconds, hipEventElapsedTime, float*, Handle, Handle)

struct Driver {
  /// Loads and starts the runtime: `library`, or if that is empty the system's. Throws support::UserError.
  explicit Driver(const std::string& library);

  /// `gfx942`, without the features that follow it.
  std::string architecture(int gpu) const;

  [[noreturn]] void fail(Result result, std::string_view doing) const;
  /// `doing` finishes the sentence "hip: cannot …".
  void check(Result result, std::string_view doing) const {
    if (result != kSuccess) fail(result, doing);
  }

#define TILEC_MEMBER(member, symbol, ...) Result (*member)(__VA_ARGS__) = nullptr;
  TILEC_HIP_FUNCTIONS(TILEC_MEMBER)
#undef TILEC_MEMBER
  const char* (*error_name)(Result) = nullptr;
  Result (*properties)(void*, int) = nullptr;
  std::size_t architecture_offset = kArchitectureOffsetSince6;
};

}  // namespace tilec::devices::hip
