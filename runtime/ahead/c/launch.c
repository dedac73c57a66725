/* The kind of device is chosen once, since the caller's pointers belong to it. */
static pthread_once_t aot_once = PTHREAD_ONCE_INIT;
#if AOT_HAS_CUDA || AOT_HAS_HIP
static struct aot_driver aot_gpu;
static bool aot_uses_gpu;
#endif
static const struct aot_target* aot_cpu_target;

static void aot_choose_device(void) {
#if AOT_HAS_CUDA
  if ((aot_uses_gpu = aot_cuda_open(&aot_gpu) && aot_current_target(&aot_gpu) != NULL)) return;
#endif
#if AOT_HAS_HIP
  if ((aot_uses_gpu = aot_hip_open(&aot_gpu) && aot_current_target(&aot_gpu) != NULL)) return;
#endif
#if AOT_HAS_CPU
  aot_cpu_open();
  for (aot_cpu_target = aot_targets; aot_cpu_target->family != AOT_CPU;) ++aot_cpu_target;
#endif
}

static const char* aot_target_name(void) {
  pthread_once(&aot_once, aot_choose_device);
  const struct aot_target* target = aot_cpu_target;
#if AOT_HAS_CUDA || AOT_HAS_HIP
  if (aot_uses_gpu) target = aot_current_target(&aot_gpu);
#endif
  return target != NULL ? target->name : NULL;
}

/* Checks the promises, and makes `grid` the one given, or else the source's. */
static int aot_plan(const struct aot_kernel* kernel, const int64_t* given, const uint64_t* words, int64_t* grid) {
  for (int axis = 0; axis < 3; ++axis) grid[axis] = given != NULL ? given[axis] : 1;
  const int error = kernel->plan(words, given != NULL ? NULL : grid);
  for (int axis = 0; error == 0 && axis < 3; ++axis) {
    if (grid[axis] < 0 || grid[axis] > (axis == 0 ? INT32_MAX : 65535)) return TILEC_BAD_GRID;
  }
  return error;
}

static bool aot_is_empty(const int64_t* grid) { return grid[0] == 0 || grid[1] == 0 || grid[2] == 0; }

/* `words` has the arguments and then zeros, the first of which past the tables is a null report buffer. */
static int aot_launch(int number, void* stream, const int64_t* given, uint64_t* words) {
  int64_t grid[3];
  int error = TILEC_NO_DEVICE;
  pthread_once(&aot_once, aot_choose_device);
#if AOT_HAS_CUDA || AOT_HAS_HIP
  struct aot_place place;
  if (aot_uses_gpu && (error = aot_gpu.enter(&place)) == 0) {
    struct aot_site* site = NULL;
    error = aot_ready_site(&aot_gpu, place.key, &site);
    if (error == 0) error = aot_plan(&site->target->kernels[number], given, words, grid);
    if (error == 0 && !aot_is_empty(grid)) error = aot_queue(&aot_gpu, site, number, stream, grid, words);
    aot_gpu.leave(&place);
  }
#else
  (void)stream;
#endif
#if AOT_HAS_CPU
  if (aot_cpu_target != NULL) {
    error = aot_plan(&aot_cpu_target->kernels[number], given, words, grid);
    if (error == 0 && !aot_is_empty(grid)) error = aot_cpu_launch(&aot_cpu_target->kernels[number], grid, words);
  }
#endif
  return error;
}
