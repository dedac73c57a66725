// Z = X + Y, over N elements.
const tunable int TILE = {1024, 256, 4096};

kernel void add(restrict read_only align(16) float* X, restrict read_only align(16) float* Y,
                restrict write_only align(16) float* Z, int N) grid(cdiv(N, TILE)) {
  int first = get_program_id(0) * TILE;
  int i[TILE] = first + 0 ... TILE;
  // A whole tile needs no mask, so it moves in 128-bit pieces whatever N is.
  if (N - first >= TILE) {
    Z[i] = X[i] + Y[i];
  } else {
    @(i < N) Z[i] = X[i] + Y[i];
  }
}
