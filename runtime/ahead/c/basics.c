#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AOT_OPTIONAL static __attribute__((unused))

enum aot_family { AOT_CUDA, AOT_HIP, AOT_CPU };

/* Runs programs `first` to `last - 1` of a grid on the host. */
typedef void aot_entry(const uint64_t* words, const int32_t* grid, int64_t first, int64_t last, void* scratch);

/* A kernel, as compiled for one target. It takes a word for each parameter, and then one for each table. */
struct aot_kernel {
  const char* name;
  /* Checks the promises. Then, unless `grid` is null, gives the source's grid. */
  int (*plan)(const uint64_t* words, int64_t* grid);
  int parameter_count;
  int table_count;
  /* Indices into aot_tables. */
  const int* tables;
  unsigned threads;
  unsigned shared_bytes;
  size_t scratch_bytes;
  aot_entry* entry;
};

struct aot_target {
  const char* name;
  enum aot_family family;
  const unsigned char* image;
  const struct aot_kernel* kernels;
};

struct aot_table {
  void* host;
  size_t bytes;
};

/* Guards the tables, and the loading of code. */
static pthread_mutex_t aot_mutex = PTHREAD_MUTEX_INITIALIZER;
/* One more than the number of fills so far. A GPU whose tables are older takes them again. */
static uint64_t aot_tables_version = 1;

AOT_OPTIONAL uint64_t aot_cut(uint64_t bits, int width) { return bits << (64 - width) >> (64 - width); }

AOT_OPTIONAL int64_t aot_signed(uint64_t bits, int width) { return (int64_t)(bits << (64 - width)) >> (64 - width); }

AOT_OPTIONAL uint64_t aot_reverse(uint64_t bits, int width) {
  uint64_t reversed = 0;
  for (int bit = 0; bit < width; ++bit) reversed = reversed << 1 | (bits >> bit & 1);
  return reversed;
}

/* Rounds to the nearest even value of a narrow floating type. Gives false if that is out of the type's range. */
AOT_OPTIONAL bool aot_narrow(double value, int exponent_bits, int fraction_bits, bool has_infinity, uint64_t* word) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  const uint64_t one = 1;
  const uint64_t fraction = aot_cut(bits, 52);
  const uint64_t all_ones = (one << (exponent_bits + fraction_bits)) - 1;
  const uint64_t infinity = all_ones >> fraction_bits << fraction_bits;
  const int exponent = (int)aot_cut(bits >> 52, 11) - 1023;
  *word = bits >> 63 << (exponent_bits + fraction_bits);
  if (exponent == 1024) {
    *word |= fraction != 0 ? all_ones : infinity;
    return fraction != 0 || has_infinity;
  }
  const int above_least = exponent - (2 - (1 << (exponent_bits - 1)));
  const int dropped = 52 - fraction_bits - (above_least < 0 ? above_least : 0);
  if (dropped > 53) return true;
  const uint64_t significand = fraction | one << 52;
  uint64_t magnitude = (significand + (one << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
  if (above_least > 0) magnitude += (uint64_t)above_least << fraction_bits;
  *word |= magnitude;
  return magnitude < (has_infinity ? infinity : all_ones);
}

AOT_OPTIONAL int aot_fill(const struct aot_table* table, const void* values, size_t count, size_t element_bytes) {
  if (count > table->bytes / element_bytes) return TILEC_OUT_OF_RANGE;
  if (count == 0) return 0;
  pthread_mutex_lock(&aot_mutex);
  memcpy(table->host, values, count * element_bytes);
  __atomic_add_fetch(&aot_tables_version, 1, __ATOMIC_RELAXED);
  pthread_mutex_unlock(&aot_mutex);
  return 0;
}
