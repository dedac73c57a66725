#include <gtest/gtest.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "runtime/devices/cuda/driver.h"
#include "runtime/devices/hip/driver.h"

#ifdef HAS_CUDA_HEADERS
#include <cuda.h>
#endif
#ifdef HAS_HIP_HEADERS
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#endif

namespace tilec::devices {
namespace {

/// Whether a value of one type can be passed as the other. An opaque pointer stands for a pointer to any struct.
template <typename Ours, typename Theirs>
constexpr bool is_passed_alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using OurTarget = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    using TheirTarget = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
    if constexpr (std::is_void_v<OurTarget> || std::is_void_v<TheirTarget>) {
      return std::is_void_v<OurTarget> && (std::is_void_v<TheirTarget> || std::is_class_v<TheirTarget>);
    } else {
      return is_passed_alike<OurTarget, TheirTarget>();
    }
  } else if constexpr (std::is_class_v<Theirs>) {
    return false;
  } else {
    return std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool is_called_alike(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) != sizeof...(Theirs)) {
    return false;
  } else {
    return is_passed_alike<OurResult, TheirResult>() && (is_passed_alike<Ours, Theirs>() && ...);
  }
}

// Only the types are used, so the test links against neither vendor's library.
#define TILEC_EXPECT_ALIKE(ours, symbol) \
  EXPECT_TRUE(is_called_alike(decltype(ours){}, static_cast<decltype(&(symbol))>(nullptr))) << #symbol;

TEST(VendorHeaders, TheComparisonTellsPrototypesApart) {
  using Ours = int (*)(void**, std::size_t);
  struct Opaque;
  EXPECT_TRUE(is_called_alike(Ours{}, static_cast<unsigned (*)(Opaque**, long long)>(nullptr)));
  EXPECT_FALSE(is_called_alike(Ours{}, static_cast<int (*)(void**, unsigned)>(nullptr)));
  EXPECT_FALSE(is_called_alike(Ours{}, static_cast<int (*)(Opaque*, std::size_t)>(nullptr)));
  EXPECT_FALSE(is_called_alike(Ours{}, static_cast<int (*)(void**)>(nullptr)));
}

TEST(VendorHeaders, CudaAgrees) {
#ifdef HAS_CUDA_HEADERS
#define TILEC_COMPARE(member, symbol, ...) TILEC_EXPECT_ALIKE(cuda::Driver::member, symbol)
  TILEC_CUDA_FUNCTIONS(TILEC_COMPARE)
#undef TILEC_COMPARE

  // cuda.h renames a function whose first version is obsolete. The timer's second came only with CUDA 12.8.
#define TILEC_TEXT(expanded) std::string_view(#expanded)
#define TILEC_COMPARE(member, symbol, ...) \
  EXPECT_TRUE(TILEC_TEXT(symbol) == #symbol || TILEC_TEXT(symbol) == "cuEventElapsedTime_v2") << #symbol;
  TILEC_CUDA_FUNCTIONS(TILEC_COMPARE)
#undef TILEC_COMPARE

  EXPECT_EQ(cuda::kSuccess, CUDA_SUCCESS);
  EXPECT_EQ(cuda::kErrorUnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_EQ(cuda::kAttributeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(cuda::kAttributeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(cuda::kFunctionLocalBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  EXPECT_EQ(cuda::kFunctionMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_EQ(cuda::kJitErrorLog, CU_JIT_ERROR_LOG_BUFFER);
  EXPECT_EQ(cuda::kJitErrorLogBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
#else
  GTEST_SKIP() << "cuda.h is not installed";
#endif
}

TEST(VendorHeaders, HipAgrees) {
#ifdef HAS_HIP_HEADERS
#define TILEC_COMPARE(member, symbol, ...) TILEC_EXPECT_ALIKE(hip::Driver::member, symbol)
  TILEC_HIP_FUNCTIONS(TILEC_COMPARE)
#undef TILEC_COMPARE
  TILEC_EXPECT_ALIKE(hip::Driver::error_name, hipGetErrorName)
  TILEC_EXPECT_ALIKE(hip::Driver::properties, hipGetDeviceProperties)

  EXPECT_EQ(hip::kSuccess, hipSuccess);
  EXPECT_EQ(hip::kFunctionLocalBytes, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  EXPECT_EQ(hip::kCopyToDevice, hipMemcpyHostToDevice);
  EXPECT_EQ(hip::kCopyToHost, hipMemcpyDeviceToHost);
  EXPECT_LE(sizeof(hipDeviceProp_t), hip::kPropertiesBytes);
  EXPECT_EQ(offsetof(hipDeviceProp_t, gcnArchName),
            HIP_VERSION_MAJOR >= 6 ? hip::kArchitectureOffsetSince6 : hip::kArchitectureOffsetBefore6);
#else
  GTEST_SKIP() << "hip_runtime_api.h is not installed";
#endif
}

}  // namespace
}  // namespace tilec::devices
