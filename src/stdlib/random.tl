// Counter-based random numbers: Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3", SC 2011.

struct __builtin_Words { uint w0, w1, w2, w3; };

auto __builtin_ulong(auto x) {
  static_assert(__builtin_is_number(x), "a key and a counter are integers");
  return (ulong)x;
}

// Philox4x32-10 on the counter (low, high, 0, 0), with `stream` as its third word.
auto __builtin_philox_block(auto key, auto counter, const uint stream) {
  auto k0 = (uint)key, k1 = (uint)(key >> 32);
  // The key gives nothing to the first words but its shape.
  auto c = __builtin_Words(select(true, (uint)counter, k0), counter >> 32, stream, 0);
  static for (int round = 0; round < 10; round++) {
    c = __builtin_Words(mulhi(0xCD9E8D57u, c.w2) ^ c.w1 ^ k0, 0xCD9E8D57u * c.w2,
                        mulhi(0xD2511F53u, c.w0) ^ c.w3 ^ k1, 0xD2511F53u * c.w0);
    k0 += 0x9E3779B9u;
    k1 += 0xBB67AE85u;
  }
  return c;
}

auto philox(auto key, auto n) {
  auto block = __builtin_philox_block(__builtin_ulong(key), __builtin_ulong(n) / 4, 0);
  auto word = (uint)(ulong)n;
  return select(word & 2, select(word & 1, block.w3, block.w2), select(word & 1, block.w1, block.w0));
}

auto rand(auto key, auto n) { return (float)(philox(key, n) >> 8) * 0x1p-24; }

// The Box-Muller transform, on a stream of its own so that it is independent of `rand` with the same key. The radius
// comes from (0, 1], which keeps the logarithm finite.
auto randn(auto key, auto n) {
  auto block = __builtin_philox_block(__builtin_ulong(key), __builtin_ulong(n), 1);
  auto radius = sqrt(-2 * log(((float)block.w0 + 0.5) * 0x1p-32));
  return radius * cos((float)(block.w1 >> 8) * (2 * M_PI * 0x1p-24));
}
