// C (M by N) = A (M by K) times B (K by N), all row-major, summed in float. No size need be a whole number of tiles.
#ifndef TYPE
#define TYPE half  // or -D TYPE=float
#endif
#ifndef MULTIPLE
// A launch sees for itself when N and K are multiples of 16. Ahead of time, -D MULTIPLE=16 promises it.
#define MULTIPLE 1
#endif

const tunable int GROUP = {8};
#ifdef __CPU__
const tunable int TM = {256, 128, 512, 64};
const tunable int TN = {256, 128, 512, 64, 32};
const tunable int TK = {256, 128, 64};
#else
const tunable int TM = {128, 64};
const tunable int TN = {128, 64, 256};
const tunable int TK = {32, 64};
const tunable int NUM_WARPS = {4, 8};
const tunable int NUM_STAGES = {2, 3, 4};
#endif

kernel void matmul(restrict read_only align(16) TYPE* A, restrict read_only align(16) TYPE* B,
                   restrict write_only align(16) TYPE* C,
                   int M, multiple_of(MULTIPLE) int N, multiple_of(MULTIPLE) int K) grid(cdiv(M, TM) * cdiv(N, TN)) {
  // Programs go down a band of GROUP tile rows before they move right, so neighbours share operands in cache.
  int per_band = GROUP * cdiv(N, TN);
  int top = get_program_id(0) / per_band * GROUP;
  int place = get_program_id(0) % per_band;
  int height = min(cdiv(M, TM) - top, GROUP);
  int m[TM] = (top + place % height) * TM + 0 ... TM;
  int n[TN] = place / height * TN + 0 ... TN;
  int k[TK] = 0 ... TK;

  TYPE* pa[TM, TK] = A + (m[:, newaxis] * K + k);
  TYPE* pb[TK, TN] = B + (k[:, newaxis] * N + n);
  float acc[TM, TN] = 0;
  for (int done = 0; done < K; done += TK) {
    TYPE a[TM, TK] = m[:, newaxis] < M && k < K - done ? *pa : 0;
    TYPE b[TK, TN] = k[:, newaxis] < K - done && n < N ? *pb : 0;
    acc += a @ b;
    pa += TK;
    pb += TK * N;
  }
  @(m[:, newaxis] < M && n < N) C[m[:, newaxis] * N + n] = acc;
}
