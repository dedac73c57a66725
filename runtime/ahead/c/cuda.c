enum {
  AOT_CUDA_CAPABILITY_MAJOR = 75,
  AOT_CUDA_CAPABILITY_MINOR = 76,
  AOT_CUDA_MAX_DYNAMIC_SHARED_BYTES = 8,
  AOT_CUDA_DEFAULT_SHARED_LIMIT = 48 * 1024
};

static struct {
  int (*init)(unsigned);
  int (*get_device)(int*, int);
  int (*attribute)(int*, int, int);
  int (*retain_primary_context)(void**, int);
  int (*current_context)(void**);
  int (*context_id)(void*, unsigned long long*);
  int (*context_device)(int*);
  int (*push_context)(void*);
  int (*pop_context)(void**);
  int (*load_module)(void**, const void*, unsigned, int*, void**);
  int (*get_function)(void**, void*, const char*);
  int (*set_function_attribute)(void*, int, int);
  int (*copy)(void*, const void*, size_t, void*);
  int first_gpu;
  void* primary_context;
} aot_cuda;

static int aot_cuda_primary_context(void** context) {
  *context = __atomic_load_n(&aot_cuda.primary_context, __ATOMIC_ACQUIRE);
  if (*context != NULL) return 0;
  const int error = aot_cuda.retain_primary_context(context, aot_cuda.first_gpu);
  if (error == 0) __atomic_store_n(&aot_cuda.primary_context, *context, __ATOMIC_RELEASE);
  return error;
}

static void aot_cuda_leave(const struct aot_place* place) {
  void* context = NULL;
  if (place->is_borrowed) aot_cuda.pop_context(&context);
}

/* The thread's context, or else the first GPU's primary one, as in the CUDA runtime. */
static int aot_cuda_enter(struct aot_place* place) {
  void* context = NULL;
  int error = aot_cuda.current_context(&context);
  place->is_borrowed = context == NULL;
  if (error == 0 && place->is_borrowed) error = aot_cuda_primary_context(&context);
  if (error == 0 && place->is_borrowed) error = aot_cuda.push_context(context);
  if (error != 0) return error;
  /* A new context may get the address of one destroyed, but never its id, which CUDA 12 added. */
  unsigned long long id = (uintptr_t)context;
  if (aot_cuda.context_id != NULL && (error = aot_cuda.context_id(context, &id)) != 0) aot_cuda_leave(place);
  place->key = id;
  return error;
}

/* The newest that the GPU runs. sm_90 is compiled as sm_90a, which no later GPU does. */
static int aot_cuda_find_target(const struct aot_target** found) {
  int gpu = 0, major = 0, minor = 0;
  int error = aot_cuda.context_device(&gpu);
  if (error == 0) error = aot_cuda.attribute(&major, AOT_CUDA_CAPABILITY_MAJOR, gpu);
  if (error == 0) error = aot_cuda.attribute(&minor, AOT_CUDA_CAPABILITY_MINOR, gpu);
  if (error != 0) return error;
  const int capability = major * 10 + minor;
  int newest = 0;
  for (const struct aot_target* target = aot_targets; target != aot_targets + AOT_TARGETS; ++target) {
    const int needed = target->family == AOT_CUDA ? atoi(target->name + strlen("sm_")) : 0;
    if (needed <= newest || needed > capability || (needed == 90 && capability != 90)) continue;
    newest = needed;
    *found = target;
  }
  return newest != 0 ? 0 : TILEC_NO_DEVICE;
}

static int aot_cuda_load_module(void** module, const void* image) {
  return aot_cuda.load_module(module, image, 0, NULL, NULL);
}

static int aot_cuda_find_function(void** function, void* module, const struct aot_kernel* kernel) {
  const int error = aot_cuda.get_function(function, module, kernel->name);
  if (error != 0 || kernel->shared_bytes <= AOT_CUDA_DEFAULT_SHARED_LIMIT) return error;
  return aot_cuda.set_function_attribute(*function, AOT_CUDA_MAX_DYNAMIC_SHARED_BYTES, (int)kernel->shared_bytes);
}

static int aot_cuda_copy(void* to, const void* from, size_t bytes) { return aot_cuda.copy(to, from, bytes, NULL); }

static bool aot_cuda_open(struct aot_driver* driver) {
  const char* const names[] = {"libcuda.so.1", NULL};
  void* library = aot_open_library("TILEC_CUDA_LIBRARY", names);
  if (library == NULL) return false;
  driver->enter = aot_cuda_enter;
  driver->leave = aot_cuda_leave;
  driver->find_target = aot_cuda_find_target;
  driver->load_module = aot_cuda_load_module;
  driver->find_function = aot_cuda_find_function;
  driver->copy = aot_cuda_copy;
  aot_bind(library, "cuCtxGetId", &aot_cuda.context_id);
  return aot_bind(library, "cuInit", &aot_cuda.init) &&
         aot_bind(library, "cuDeviceGet", &aot_cuda.get_device) &&
         aot_bind(library, "cuDeviceGetAttribute", &aot_cuda.attribute) &&
         aot_bind(library, "cuDevicePrimaryCtxRetain", &aot_cuda.retain_primary_context) &&
         aot_bind(library, "cuCtxGetCurrent", &aot_cuda.current_context) &&
         aot_bind(library, "cuCtxGetDevice", &aot_cuda.context_device) &&
         aot_bind(library, "cuCtxPushCurrent_v2", &aot_cuda.push_context) &&
         aot_bind(library, "cuCtxPopCurrent_v2", &aot_cuda.pop_context) &&
         aot_bind(library, "cuModuleLoadDataEx", &aot_cuda.load_module) &&
         aot_bind(library, "cuModuleGetFunction", &aot_cuda.get_function) &&
         aot_bind(library, "cuFuncSetAttribute", &aot_cuda.set_function_attribute) &&
         aot_bind(library, "cuMemcpyHtoDAsync_v2", &aot_cuda.copy) &&
         aot_bind(library, "cuMemAlloc_v2", &driver->allocate) &&
         aot_bind(library, "cuCtxSynchronize", &driver->synchronize) &&
         aot_bind(library, "cuLaunchKernel", &driver->launch) &&
         aot_cuda.init(0) == 0 && aot_cuda.get_device(&aot_cuda.first_gpu, 0) == 0;
}
