// Y (N by M) = the transpose of X (M by N).
const tunable int TM = {64, 32};
const tunable int TN = {64, 32};

kernel void transpose(restrict read_only align(16) float* X, restrict write_only align(16) float* Y, int M, int N)
    grid(cdiv(M, TM), cdiv(N, TN)) {
  int m[TM] = get_program_id(0) * TM + 0 ... TM;
  int n[TN] = get_program_id(1) * TN + 0 ... TN;
  float x[TM, TN] = m[:, newaxis] < M && n < N ? X[m[:, newaxis] * N + n] : 0;
  @(n[:, newaxis] < N && m < M) Y[n[:, newaxis] * M + m] = trans(x);
}
