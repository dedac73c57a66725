#include "codegen/digest.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace tilec::codegen {

std::string digest(std::string_view bytes) {
  return llvm::toHex(llvm::BLAKE3::hash<kDigestDigits / 2>(llvm::arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
}

}  // namespace tilec::codegen
