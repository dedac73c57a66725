#include "factor.h"

tunable int TILE;

kernel void scale(float* X, int N) grid(cdiv(N, TILE)) {
  int i[TILE] = get_program_id(0) * TILE + 0 ... TILE;
  @(i < N) X[i] = X[i] * FACTOR + OFFSET;
}
