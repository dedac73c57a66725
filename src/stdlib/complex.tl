// Pairs and complex numbers.

struct half2 { half x, y; };
struct complex_half { half re, im; };
struct complex_float { float re, im; };
struct complex_double { double re, im; };

auto __builtin_is_complex(const auto a, const auto b) {
  const bool is_complex = __builtin_same_type(a, complex_half(0, 0)) || __builtin_same_type(a, complex_float(0, 0)) ||
                          __builtin_same_type(a, complex_double(0, 0));
  return is_complex && __builtin_same_type(a, b);
}

auto cadd(auto a, auto b) {
  if (__builtin_same_type(a, half2(0, 0)) && __builtin_same_type(a, b)) return half2(a.x + b.x, a.y + b.y);
  static_assert(__builtin_is_complex(a, b), "'cadd' takes two values of one complex type, or two of 'half2'");
  typedef typeof(a) Complex;
  return Complex(a.re + b.re, a.im + b.im);
}

auto csub(auto a, auto b) {
  if (__builtin_same_type(a, half2(0, 0)) && __builtin_same_type(a, b)) return half2(a.x - b.x, a.y - b.y);
  static_assert(__builtin_is_complex(a, b), "'csub' takes two values of one complex type, or two of 'half2'");
  typedef typeof(a) Complex;
  return Complex(a.re - b.re, a.im - b.im);
}

auto conj(auto z) {
  static_assert(__builtin_is_complex(z, z), "'conj' takes a complex value");
  z.im = -z.im;
  return z;
}

// One part of a factor, made fit to give an infinite product its direction. If its own factor is infinite, an infinity
// counts as 1 and anything else as 0; otherwise only a NaN changes, to 0.
auto __builtin_direction(auto part, auto factor_is_infinite) {
  auto unit = copysign((typeof(part))isinf(part), part);
  return select(factor_is_infinite | isnan(part), unit, part);
}

// A product with an infinite factor, or one that overflows, is infinite even where the plain formula gives two NaNs.
auto cmul(auto p, auto q) {
  static_assert(__builtin_is_complex(p, q), "'cmul' takes two values of one complex type");
  typedef typeof(p) Complex;
  auto a = __builtin_widened(p.re), b = __builtin_widened(p.im);
  auto c = __builtin_widened(q.re), d = __builtin_widened(q.im);
  if (__builtin_fast_math) return Complex(a * c - b * d, a * d + b * c);

  // Kept apart so that none fuses, which would hide an overflow.
  auto ac = a * c, bd = b * d, ad = a * d, bc = b * c;
  auto re = ac - bd, im = ad + bc;
  auto lost = isnan(re) & isnan(im);
  if (rank(lost) > 0 || lost) {
    auto p_is_infinite = isinf(a) | isinf(b), q_is_infinite = isinf(c) | isinf(d);
    auto recover = lost & (p_is_infinite | q_is_infinite | isinf(ac) | isinf(bd) | isinf(ad) | isinf(bc));
    a = __builtin_direction(a, p_is_infinite);
    b = __builtin_direction(b, p_is_infinite);
    c = __builtin_direction(c, q_is_infinite);
    d = __builtin_direction(d, q_is_infinite);
    ac = a * c, bd = b * d, ad = a * d, bc = b * c;
    re = select(recover, INFINITY * (ac - bd), re);
    im = select(recover, INFINITY * (ad + bc), im);
  }
  return Complex(re, im);
}
