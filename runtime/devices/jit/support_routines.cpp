#include "runtime/devices/jit/support_routines.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "support/float_format.h"

namespace tilec::devices::jit {
namespace {

using support::FloatFormat;

// A 16-bit floating value travels in the low bits of the register that a float would take. GCC 12 has no type for
// bfloat16, nor its library these routines.
template <FloatFormat Format, typename Wide>
Wide extend(float carrier) {
  return static_cast<Wide>(support::decode_float(Format, std::bit_cast<std::uint32_t>(carrier) & 0xffffU));
}

template <FloatFormat Format, typename Wide>
float truncate(Wide value) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(support::encode_float(Format, value)));
}

template <typename Signature>
const void* address_of(Signature* function) {
  return reinterpret_cast<const void*>(function);
}

}  // namespace

std::vector<Routine> support_routines() {
  using Unary = double(double);
  using Binary = double(double, double);
  using Ternary = double(double, double, double);
  using Scaling = double(double, int);
  // clang-format off
#define TILEC_LIBM(Signature, name) {#name, address_of<Signature>(::name)}, {#name "f", address_of(::name##f)}
  return {
      TILEC_LIBM(Unary, ceil),      TILEC_LIBM(Unary, cos),       TILEC_LIBM(Unary, erf),
      TILEC_LIBM(Unary, exp),       TILEC_LIBM(Unary, exp2),      TILEC_LIBM(Unary, expm1),
      TILEC_LIBM(Unary, floor),     TILEC_LIBM(Unary, log),       TILEC_LIBM(Unary, log1p),
      TILEC_LIBM(Unary, log2),      TILEC_LIBM(Unary, nearbyint), TILEC_LIBM(Unary, rint),
      TILEC_LIBM(Unary, round),     TILEC_LIBM(Unary, roundeven), TILEC_LIBM(Unary, sin),
      TILEC_LIBM(Unary, sqrt),      TILEC_LIBM(Unary, tan),       TILEC_LIBM(Unary, tanh),
      TILEC_LIBM(Unary, trunc),     TILEC_LIBM(Binary, atan2),    TILEC_LIBM(Binary, fmax),
      TILEC_LIBM(Binary, fmin),     TILEC_LIBM(Binary, fmod),     TILEC_LIBM(Binary, pow),
      TILEC_LIBM(Ternary, fma),     TILEC_LIBM(Scaling, ldexp),
      {"memcpy", address_of(::memcpy)},
      {"memmove", address_of(::memmove)},
      {"memset", address_of(::memset)},
      {"__extendhfsf2", address_of(extend<FloatFormat::F16, float>)},
      {"__extendhfdf2", address_of(extend<FloatFormat::F16, double>)},
      {"__extendbfsf2", address_of(extend<FloatFormat::BF16, float>)},
      {"__truncsfhf2", address_of(truncate<FloatFormat::F16, float>)},
      {"__truncdfhf2", address_of(truncate<FloatFormat::F16, double>)},
      {"__truncsfbf2", address_of(truncate<FloatFormat::BF16, float>)},
      {"__truncdfbf2", address_of(truncate<FloatFormat::BF16, double>)},
  };
#undef TILEC_LIBM
  // clang-format on
}

}  // namespace tilec::devices::jit
