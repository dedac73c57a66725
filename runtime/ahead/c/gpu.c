#include <dlfcn.h>

/* Where a call works: a CUDA context, or a HIP GPU. */
struct aot_place {
  uint64_t key;
  /* Whether `leave` has something to undo. */
  bool is_borrowed;
};

/* What differs between vendors. Each int is 0 or an error. */
struct aot_driver {
  int (*enter)(struct aot_place* place);
  void (*leave)(const struct aot_place* place);
  int (*find_target)(const struct aot_target** target);
  int (*load_module)(void** module, const void* image);
  int (*find_function)(void** function, void* module, const struct aot_kernel* kernel);
  int (*allocate)(void** memory, size_t bytes);
  int (*copy)(void* to, const void* from, size_t bytes);
  int (*synchronize)(void);
  int (*launch)(void* function, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y,
                unsigned threads_z, unsigned shared_bytes, void* stream, void** parameters, void** extra);
};

/* This file's code and tables in one place. Sites last as long as the process, so a launch finds one with no lock. */
struct aot_site {
  struct aot_site* older;
  uint64_t key;
  const struct aot_target* target;
  void* module;
  void* functions[AOT_KERNELS];
  void* tables[AOT_TABLES + 1];
  /* 0 until the site is ready. */
  uint64_t tables_version;
};

static struct aot_site* aot_newest_site;

/* The library that `variable` names, or else the first of `names` that loads. */
static void* aot_open_library(const char* variable, const char* const* names) {
  const char* chosen = getenv(variable);
  if (chosen != NULL && *chosen != '\0') return dlopen(chosen, RTLD_NOW | RTLD_LOCAL);
  void* library = NULL;
  for (; library == NULL && *names != NULL; ++names) library = dlopen(*names, RTLD_NOW | RTLD_LOCAL);
  return library;
}

static bool aot_bind(void* library, const char* name, void* function) {
  void* address = dlsym(library, name);
  memcpy(function, &address, sizeof address);
  return address != NULL;
}

static struct aot_site* aot_find_site(uint64_t key) {
  struct aot_site* site = __atomic_load_n(&aot_newest_site, __ATOMIC_ACQUIRE);
  while (site != NULL && site->key != key) site = site->older;
  return site;
}

static bool aot_is_ready(struct aot_site* site) {
  return __atomic_load_n(&site->tables_version, __ATOMIC_ACQUIRE) ==
         __atomic_load_n(&aot_tables_version, __ATOMIC_RELAXED);
}

static int aot_copy_tables(const struct aot_driver* driver, struct aot_site* site) {
  /* Launches already queued may read the old contents, and a later one may be on any stream. */
  int error = driver->synchronize();
  for (int i = 0; error == 0 && aot_tables[i].host != NULL; ++i) {
    void* memory = site->tables[i];
    if (memory == NULL && (error = driver->allocate(&memory, aot_tables[i].bytes)) == 0) site->tables[i] = memory;
    if (error == 0) error = driver->copy(memory, aot_tables[i].host, aot_tables[i].bytes);
  }
  return error != 0 ? error : driver->synchronize();
}

/* After an error the site keeps what it has, and the next launch goes on from there. */
static int aot_make_ready(const struct aot_driver* driver, struct aot_site* site) {
  void* handle = NULL;
  int error = 0;
  if (site->module == NULL && (error = driver->load_module(&handle, site->target->image)) == 0) site->module = handle;
  for (int i = 0; error == 0 && i < AOT_KERNELS; ++i) {
    if (site->functions[i] != NULL) continue;
    error = driver->find_function(&handle, site->module, &site->target->kernels[i]);
    if (error == 0) site->functions[i] = handle;
  }
  if (error == 0 && aot_tables[0].host != NULL) error = aot_copy_tables(driver, site);
  if (error == 0) __atomic_store_n(&site->tables_version, aot_tables_version, __ATOMIC_RELEASE);
  return error;
}

static int aot_add_site(const struct aot_driver* driver, uint64_t key, struct aot_site** site) {
  const struct aot_target* target = NULL;
  const int error = driver->find_target(&target);
  if (error != 0) return error;
  *site = (struct aot_site*)calloc(1, sizeof **site);
  if (*site == NULL) return TILEC_OUT_OF_MEMORY;
  (*site)->older = aot_newest_site;
  (*site)->key = key;
  (*site)->target = target;
  __atomic_store_n(&aot_newest_site, *site, __ATOMIC_RELEASE);
  return 0;
}

static int aot_ready_site(const struct aot_driver* driver, uint64_t key, struct aot_site** site) {
  *site = aot_find_site(key);
  if (*site != NULL && aot_is_ready(*site)) return 0;
  pthread_mutex_lock(&aot_mutex);
  *site = aot_find_site(key);
  int error = *site == NULL ? aot_add_site(driver, key, site) : 0;
  if (error == 0 && !aot_is_ready(*site)) error = aot_make_ready(driver, *site);
  pthread_mutex_unlock(&aot_mutex);
  return error;
}

static int aot_queue(const struct aot_driver* driver, const struct aot_site* site, int number, void* stream,
                     const int64_t* grid, uint64_t* words) {
  const struct aot_kernel* kernel = &site->target->kernels[number];
  /* AMD's hardware counts a grid in threads, in 32 bits, and some runtimes let that wrap. */
  if (site->target->family == AOT_HIP && grid[0] > UINT32_MAX / kernel->threads) return TILEC_BAD_GRID;
  for (int i = 0; i < kernel->table_count; ++i) {
    words[kernel->parameter_count + i] = (uintptr_t)site->tables[kernel->tables[i]];
  }
  void* parameters[AOT_WORDS];
  for (int i = 0; i < AOT_WORDS; ++i) parameters[i] = &words[i];
  return driver->launch(site->functions[number], (unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2],
                        kernel->threads, 1, 1, kernel->shared_bytes, stream, parameters, NULL);
}

/* Null if no target suits the GPU that this thread would use. */
static const struct aot_target* aot_current_target(const struct aot_driver* driver) {
  struct aot_place place;
  if (driver->enter(&place) != 0) return NULL;
  const struct aot_target* target = NULL;
  if (driver->find_target(&target) != 0) target = NULL;
  driver->leave(&place);
  return target;
}
