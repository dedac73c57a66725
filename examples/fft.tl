// Y = the Fourier transform of each of X's rows of POINTS complex numbers. An element stays in one lane, and each
// butterfly is a shuffle.
const tunable int POINTS = {32};  // a power of two up to 64

kernel void fft(restrict read_only complex_float* X, restrict write_only complex_float* Y, int rows)
    grid(cdiv(rows * POINTS, NUM_THREADS)) {
  static_assert(POINTS <= NUM_THREADS, "a program must hold a whole row");
  int i[NUM_THREADS] = get_program_id(0) * NUM_THREADS + thread_id();
  int place[NUM_THREADS] = i % POINTS;
  @(i < rows * POINTS) {
    complex_float x[NUM_THREADS] = X[i];
    // Decimation in frequency: the lower of a pair takes the sum, and the upper the difference, turned.
    static for (int span = POINTS / 2; span > 0; span /= 2) {
      complex_float other[NUM_THREADS] = shuffle_xor(x, span, POINTS);
      float angle[NUM_THREADS] = -M_PI / span * (place % span);
      x = place & span ? cmul(csub(other, x), complex_float(cos(angle), sin(angle))) : cadd(x, other);
    }
    // That leaves the frequencies in bit-reversed order.
    Y[i] = shuffle(x, (ulong)bit_reverse((uint)place) >> (32 - ilog2(POINTS)), POINTS);
  }
}
