#pragma once
#include <cstddef>
#include <string>
#include <string_view>

namespace tilec::codegen {

inline constexpr std::size_t kDigestDigits = 32;

/// The first 128 bits of LLVM's BLAKE3, in lower-case hexadecimal.
std::string digest(std::string_view bytes);

}  // namespace tilec::codegen
