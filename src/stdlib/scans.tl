// Collectives that keep the shape.

auto cumsum(auto x, const auto axis) { return scan(__builtin_widened(x), add, axis); }
auto cumprod(auto x, const auto axis) { return scan(__builtin_widened(x), mul, axis); }

// Whether `a` must come before `b`. NaNs come last in either direction.
auto __builtin_precedes(auto a, auto b, const auto descending) {
  auto before = descending ? a > b : a < b;
  return __builtin_is_integer(a) ? before : before | ((a == a) & (b != b));
}

// The form of the bitonic network in which every exchange puts the lesser element at the lower index: each merge
// first pairs elements mirrored in their block. Elements past the end would be the greatest and never move, so an
// extent that is not a power of two needs no padding.
auto sort(auto x, const auto axis, const auto descending = false) {
  static_assert(__builtin_is_number(x), "'sort' takes numbers");
  static_assert(rank(descending) == 0, "the direction of 'sort' is a scalar");
  const int count = shape(x, axis);
  auto i = __builtin_positions(x, axis);
  static for (int block = 2; block < 2 * count; block *= 2) {
    static for (int distance = block / 2; distance > 0; distance /= 2) {
      auto partner = i ^ (distance == block / 2 ? block - 1 : distance);
      auto other = gather(x, partner, axis);
      auto is_lower = (i & distance) == 0;
      auto exchange = __builtin_precedes(select(is_lower, other, x), select(is_lower, x, other), descending);
      if (count != next_pow2(count)) exchange &= partner < count;
      x = select(exchange, other, x);
    }
  }
  return x;
}
