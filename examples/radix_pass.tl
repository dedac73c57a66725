// One pass of a radix sort within a warp: each run of 32 keys is put in order of the digit at `shift`, and keys with
// the same digit keep their order. Passes from the lowest digit up therefore sort each run.
const tunable int BITS = {4, 8};  // in a digit
const int RUN = 32;

kernel void radix_pass(restrict read_only uint* Keys, restrict write_only uint* Sorted, int N, int shift)
    grid(cdiv(N, NUM_THREADS)) {
  int i[NUM_THREADS] = get_program_id(0) * NUM_THREADS + thread_id();
  int place[NUM_THREADS] = i % RUN;
  @(i < N) {
    uint key[NUM_THREADS] = Keys[i];
    // Sets of the run's keys, a bit for each: those whose digit so far equals this key's, and those where it is less.
    uint equal[NUM_THREADS] = active_mask(RUN);
    uint less[NUM_THREADS] = 0;
    static for (int bit = BITS - 1; bit >= 0; bit--) {
      bool is_set[NUM_THREADS] = (key >> shift >> bit) & 1;
      uint set[NUM_THREADS] = ballot(is_set, RUN);
      less |= is_set ? equal & ~set : 0;
      equal &= is_set ? set : ~set;
    }
    uint earlier[NUM_THREADS] = (1u << place) - 1;
    Sorted[i - place + popcount(less | (equal & earlier))] = key;
  }
}
