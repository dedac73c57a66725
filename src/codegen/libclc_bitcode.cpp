#include "codegen/libclc_bitcode.h"

#include <cstddef>

#include "support/error.h"

#define TILEC_EMBED(name, path)                                                                          \
  asm(".pushsection .rodata." #name ", \"a\"\n.balign 8\n" #name "_start:\n.incbin \"" path "\"\n" #name \
      "_end:\n.popsection");                                                                             \
  extern "C" __attribute__((visibility("hidden"))) const char name##_start[], name##_end[]

TILEC_EMBED(tilec_libclc_nvptx, TILEC_LIBCLC_NVPTX);    // NOLINT(readability-identifier-naming)
TILEC_EMBED(tilec_libclc_amdgpu, TILEC_LIBCLC_AMDGPU);  // NOLINT(readability-identifier-naming)

namespace tilec::codegen {

std::string_view libclc_bitcode(MathLibrary library) {
  switch (library) {
    case MathLibrary::ClcNvptx:
      return {tilec_libclc_nvptx_start, static_cast<std::size_t>(tilec_libclc_nvptx_end - tilec_libclc_nvptx_start)};
    case MathLibrary::ClcAmdgpu:
      return {tilec_libclc_amdgpu_start, static_cast<std::size_t>(tilec_libclc_amdgpu_end - tilec_libclc_amdgpu_start)};
    case MathLibrary::Libm:
      break;
  }
  support::internal_error("libm is not bitcode");
}

}  // namespace tilec::codegen
