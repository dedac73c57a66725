#pragma once
// The part of the CUDA driver API that tilec calls, declared here so that building needs no toolkit. A test compares
// it with cuda.h.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tilec::devices::cuda {

using Result = int;
/// A context, module, function, stream or event.
using Handle = void*;
using DevicePointer = std::uint64_t;

inline constexpr Result kSuccess = 0;
inline constexpr Result kErrorUnsupportedPtxVersion = 222;
inline constexpr int kAttributeCapabilityMajor = 75;
inline constexpr int kAttributeCapabilityMinor = 76;
inline constexpr int kFunctionLocalBytes = 3;
inline constexpr int kFunctionMaxDynamicSharedBytes = 8;
inline constexpr int kJitErrorLog = 5;
inline constexpr int kJitErrorLogBytes = 6;

// X(member, symbol, parameters...). Each returns a Result.
#define TILEC_CUDA_FUNCTIONS(X)                                                                                   \
  X(init, cuInit, unsigned)                                                                                       \
  X(error_name, cuGetErrorName, Result, const char**)                                                             \
  X(error_text, cuGetErrorString, Result, const char**)                                                           \
  X(device_count, cuDeviceGetCount, int*)                                                                         \
  X(get_device, cuDeviceGet, int*, int)                                                                           \
  X(device_name, cuDeviceGetName, char*, int, int)                                                                \
  X(device_attribute, cuDeviceGetAttribute, int*, int, int)                                                       \
  X(retain_primary_context, cuDevicePrimaryCtxRetain, Handle*, int)                                               \
  X(release_primary_context, cuDevicePrimaryCtxRelease_v2, int)                                                   \
  X(current_context, cuCtxGetCurrent, Handle*)                                                                    \
  X(context_device, cuCtxGetDevice, int*)                                                                         \
  X(push_context, cuCtxPushCurrent_v2, Handle)                                                                    \
  X(pop_context, cuCtxPopCurrent_v2, Handle*)                                                                     \
  X(synchronize_context, cuCtxSynchronize, void)                                                                  \
  X(synchronize_stream, cuStreamSynchronize, Handle)                                                              \
  X(allocate, cuMemAlloc_v2, DevicePointer*, std::size_t)                                                         \
  X(free, cuMemFree_v2, DevicePointer)                                                                            \
  X(fill, cuMemsetD8_v2, DevicePointer, unsigned char, std::size_t)                                               \
  X(copy_to_device, cuMemcpyHtoDAsync_v2, DevicePointer, const void*, std::size_t, Handle)                        \
  X(copy_to_host, cuMemcpyDtoHAsync_v2, void*, DevicePointer, std::size_t, Handle)                                \
  X(load_module, cuModuleLoadDataEx, Handle*, const void*, unsigned, int*, void**)                                \
  X(unload_module, cuModuleUnload, Handle)                                                                        \
  X(get_function, cuModuleGetFunction, Handle*, Handle, const char*)                                              \
  X(function_attribute, cuFuncGetAttribute, int*, int, Handle)                                                    \
  X(set_function_attribute, cuFuncSetAttribute, Handle, int, int)                                                 \
  X(launch, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, \
    void**, void**)                                                                                               \
  X(create_event, cuEventCreate, Handle*, unsigned)                                                               \
  X(destroy_event, cuEventDestroy_v2, Handle)                                                                     \
  X(record_event, cuEventRecord, Handle, Handle)                                                                  \
  X(synchronize_event, cuEventSynchronize, Handle)                                                                \
  X(elapsed_milliseconds, cuEventElapsedTime, float*, Handle, Handle)

struct Driver {
  /// Loads and starts the driver: `library`, or if that is empty the system's. Throws support::UserError.
  explicit Driver(const std::string& library);

  /// `CUDA_ERROR_OUT_OF_MEMORY (out of memory)`.
  std::string describe(Result result) const;
  [[noreturn]] void fail(Result result, std::string_view doing) const;
  /// `doing` finishes the sentence "cuda: cannot …".
  void check(Result result, std::string_view doing) const {
    if (result != kSuccess) fail(result, doing);
  }

#define TILEC_MEMBER(member, symbol, ...) Result (*member)(__VA_ARGS__) = nullptr;
  TILEC_CUDA_FUNCTIONS(TILEC_MEMBER)
#undef TILEC_MEMBER
};

}  // namespace tilec::devices::cuda
