// Limits, and elementwise functions that are not one operation.

const bool true = 1;
const bool false = 0;

const int CHAR_MIN = -128, CHAR_MAX = 127, SCHAR_MIN = -128, SCHAR_MAX = 127, UCHAR_MAX = 255;
const int SHRT_MIN = -32768, SHRT_MAX = 32767, USHRT_MAX = 65535;
const int INT_MAX = 0x7fffffff, INT_MIN = -INT_MAX - 1;
const uint UINT_MAX = -1;
const long LONG_MAX = 0x7fffffffffffffff, LONG_MIN = -LONG_MAX - 1, LLONG_MAX = LONG_MAX, LLONG_MIN = LONG_MIN;
const ulong ULONG_MAX = -1, ULLONG_MAX = -1;

const float FLT_MAX = 0x1.fffffep127, FLT_MIN = 0x1p-126, FLT_EPSILON = 0x1p-23;
const double DBL_MAX = 0x1.fffffffffffffp1023, DBL_MIN = 0x1p-1022, DBL_EPSILON = 0x1p-52;

// The quotient is truncated, so it is one short where the exact one is positive and not whole.
auto cdiv(const auto a, const auto b) {
  static_assert(__builtin_is_integer(a) && __builtin_is_integer(b), "'cdiv' takes integers");
  const auto quotient = a / b;
  const auto rest = a % b;
  if ((typeof(quotient))-1 > 0) return quotient + (rest != 0);
  return quotient + ((typeof(quotient))b > 0 ? rest > 0 : rest < 0);
}

auto ilog2(const auto x) {
  static_assert(__builtin_is_integer(x), "'ilog2' takes an integer");
  return (int)(8 * sizeof(typeof(+x)) - 1) - clz(+x);
}

// Shifting in two steps keeps each count below the width.
auto next_pow2(const auto x) {
  static_assert(__builtin_is_integer(x), "'next_pow2' takes an integer");
  const auto bits = ilog2(x - 1) + 1;
  return (typeof(+x))1 << bits / 2 << (bits + 1) / 2;
}

auto isnan(auto x) { return fabs(x) != fabs(x); }
auto isinf(auto x) { return fabs(x) == INFINITY; }
auto isfinite(auto x) { return fabs(x) < INFINITY; }

// What `abs`, `min` and `max` come to for the types that have no such operation. float8 is never converted back, as
// that would make its infinity finite.
auto __builtin_signed_abs(const auto x) { return max(x, (typeof(x))-x); }
auto __builtin_float8_abs(auto x) { return bitcast<typeof(x)>((uchar)(bitcast<uchar>(x) & 0x7f)); }
auto __builtin_float8_min(const auto a, const auto b) { return select((a < b) | (b != b), a, b); }
auto __builtin_float8_max(const auto a, const auto b) { return select((a > b) | (b != b), a, b); }
