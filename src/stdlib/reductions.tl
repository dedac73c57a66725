// Reductions. With no axis they take all the elements, row by row.

// The type that sums and products are computed in.
auto __builtin_widened(auto x) {
  static_assert(__builtin_is_number(x), "sums and products take numbers; 'reduce' and 'scan' take any type");
  if (__builtin_is_integer(x) || sizeof(typeof(x)) >= sizeof(float)) return +x;
  return (float)+x;
}

auto sum(auto x, const auto axis = __builtin_omitted) { return reduce(__builtin_widened(x), add, axis); }
auto prod(auto x, const auto axis = __builtin_omitted) { return reduce(__builtin_widened(x), mul, axis); }
auto reduce_max(auto x, const auto axis = __builtin_omitted) { return reduce(x, max, axis); }
auto reduce_min(auto x, const auto axis = __builtin_omitted) { return reduce(x, min, axis); }
auto any(auto x, const auto axis = __builtin_omitted) { return reduce((bool)x, logical_or, axis); }
auto all(auto x, const auto axis = __builtin_omitted) { return reduce((bool)x, logical_and, axis); }

// Two reductions by built-in operators, which hardware has instructions for, beat one over (value, index) pairs.
// `op` skips NaNs, and a NaN equals nothing, so only a run of nothing but NaNs finds no index.
auto __builtin_first_extreme(auto x, auto op, const auto axis) {
  static_assert(__builtin_is_number(x), "'argmax' and 'argmin' take numbers");
  auto extreme = __builtin_restore_axis(reduce(x, op, axis), axis);
  auto first = reduce(select(x == extreme, __builtin_positions(x, axis), INT_MAX), min, axis);
  return __builtin_is_integer(x) ? first : select(first == INT_MAX, 0, first);
}

auto argmax(auto x, const auto axis = __builtin_omitted) { return __builtin_first_extreme(x, max, axis); }
auto argmin(auto x, const auto axis = __builtin_omitted) { return __builtin_first_extreme(x, min, axis); }
