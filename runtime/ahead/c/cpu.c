#include <sched.h>

/* Threads last for one launch, so a program may fork, or unload this code, at any other time. */

enum { AOT_MAX_THREADS = 4096, AOT_MAX_HALVINGS = 12, AOT_CHUNKS_PER_THREAD = 16, AOT_SCRATCH_ALIGNMENT = 4096 };

struct aot_job {
  const struct aot_kernel* kernel;
  const uint64_t* words;
  int32_t grid[3];
  int64_t programs;
  int64_t chunk;
  int64_t next;
};

/* A thread, and how many it stands for: itself and those that it is to start. */
struct aot_worker {
  struct aot_job* job;
  int threads;
  pthread_t handle;
};

static int aot_cpu_threads;

static void aot_cpu_open(void) {
  const char* asked = getenv("TILEC_THREADS");
  long threads = asked != NULL ? strtol(asked, NULL, 10) : 0;
#ifdef CPU_COUNT
  cpu_set_t cores;
  if (threads < 1 && sched_getaffinity(0, sizeof cores, &cores) == 0) threads = CPU_COUNT(&cores);
#endif
  if (threads < 1) threads = sysconf(_SC_NPROCESSORS_ONLN);
  if (threads > AOT_MAX_THREADS) threads = AOT_MAX_THREADS;
  aot_cpu_threads = threads < 1 ? 1 : (int)threads;
}

static bool aot_has_programs_left(struct aot_job* job) {
  return __atomic_load_n(&job->next, __ATOMIC_RELAXED) < job->programs;
}

/* A thread that cannot have its scratch memory leaves the programs to the others. */
static void aot_run_programs(struct aot_job* job) {
  void* scratch = NULL;
  if (posix_memalign(&scratch, AOT_SCRATCH_ALIGNMENT, job->kernel->scratch_bytes + 1) != 0) return;
#ifdef __x86_64__
  /* Round to nearest and keep denormals, whatever a library built with -ffast-math has set. */
  const unsigned callers_mode = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(0x1f80);
#endif
  for (;;) {
    const int64_t first = __atomic_fetch_add(&job->next, job->chunk, __ATOMIC_RELAXED);
    if (first >= job->programs) break;
    const int64_t last = job->programs - first < job->chunk ? job->programs : first + job->chunk;
    job->kernel->entry(job->words, job->grid, first, last, scratch);
  }
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(callers_mode);
#endif
  free(scratch);
}

/* Threads start one another, as a tree, and stop doing so once every program has been taken. */
static void* aot_work(void* argument) {
  const struct aot_worker* self = (const struct aot_worker*)argument;
  struct aot_worker started[AOT_MAX_HALVINGS];
  int count = 0;
  for (int threads = self->threads; threads > 1 && aot_has_programs_left(self->job); threads -= threads / 2) {
    started[count].job = self->job;
    started[count].threads = threads / 2;
    if (pthread_create(&started[count].handle, NULL, aot_work, &started[count]) != 0) break;
    ++count;
  }
  if (aot_has_programs_left(self->job)) aot_run_programs(self->job);
  while (count > 0) pthread_join(started[--count].handle, NULL);
  return NULL;
}

static int aot_cpu_launch(const struct aot_kernel* kernel, const int64_t* grid, uint64_t* words) {
  for (int i = 0; i < kernel->table_count; ++i) {
    words[kernel->parameter_count + i] = (uintptr_t)aot_tables[kernel->tables[i]].host;
  }
  const int64_t programs = grid[0] * grid[1] * grid[2];
  const int threads = programs < aot_cpu_threads ? (int)programs : aot_cpu_threads;
  const int64_t chunk = (programs - 1) / (threads * AOT_CHUNKS_PER_THREAD) + 1;
  struct aot_job job = {kernel, words, {(int32_t)grid[0], (int32_t)grid[1], (int32_t)grid[2]}, programs, chunk, 0};
  struct aot_worker caller = {&job, threads, pthread_self()};
  aot_work(&caller);
  return aot_has_programs_left(&job) ? TILEC_OUT_OF_MEMORY : 0;
}
