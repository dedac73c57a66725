// The reader of .npy files: any bytes are refused, or give an array that is written and read back the same.
#include <cstddef>
#include <cstdint>

#include "support/error.h"
#include "tools/tilec/npy/npy.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace npy = tilec::npy;
  npy::Array array;
  try {
    array = npy::read({reinterpret_cast<const char*>(data), size});
  } catch (const npy::FormatError&) {
    return 0;
  }
  const npy::Array again = npy::read(npy::write(array));
  tilec::support::require(
      again.shape == array.shape && again.data == array.data && npy::name_of(again.dtype) == npy::name_of(array.dtype),
      "an array did not read back the same");
  return 0;
}
