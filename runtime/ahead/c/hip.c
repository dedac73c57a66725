/* Only hipDeviceProp_t names a GPU's architecture. ROCm 6 laid it out anew, behind a new symbol. */
enum {
  AOT_HIP_ARCHITECTURE_BEFORE_6 = 396,
  AOT_HIP_ARCHITECTURE_SINCE_6 = 1160,
  AOT_HIP_PROPERTIES_WORDS = 512,
  AOT_HIP_COPY_TO_DEVICE = 1
};

static struct {
  int (*init)(unsigned);
  int (*current_device)(int*);
  int (*properties)(void*, int);
  int (*get_function)(void**, void*, const char*);
  int (*copy)(void*, const void*, size_t, int, void*);
  size_t architecture_offset;
} aot_hip;

static int aot_hip_enter(struct aot_place* place) {
  int gpu = 0;
  const int error = aot_hip.current_device(&gpu);
  place->key = (uint64_t)gpu;
  place->is_borrowed = false;
  return error;
}

static void aot_hip_leave(const struct aot_place* place) { (void)place; }

static int aot_hip_find_target(const struct aot_target** found) {
  uint64_t properties[AOT_HIP_PROPERTIES_WORDS] = {0};
  int gpu = 0;
  int error = aot_hip.current_device(&gpu);
  if (error == 0) error = aot_hip.properties(properties, gpu);
  if (error != 0) return error;
  char* architecture = (char*)properties + aot_hip.architecture_offset;
  architecture[strcspn(architecture, ":")] = '\0';
  for (*found = aot_targets; *found != aot_targets + AOT_TARGETS; ++*found) {
    if (strcmp((*found)->name, architecture) == 0) return 0;
  }
  return TILEC_NO_DEVICE;
}

static int aot_hip_find_function(void** function, void* module, const struct aot_kernel* kernel) {
  return aot_hip.get_function(function, module, kernel->name);
}

static int aot_hip_copy(void* to, const void* from, size_t bytes) {
  return aot_hip.copy(to, from, bytes, AOT_HIP_COPY_TO_DEVICE, NULL);
}

static bool aot_hip_open(struct aot_driver* driver) {
  const char* const names[] = {
      "libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so.5", "libamdhip64.so", NULL};
  const char* const none[] = {NULL};
  /* The runtime is slow to load, so first look for the kernel's driver, on Linux or WSL. */
  const bool has_driver = access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
  void* library = aot_open_library("TILEC_HIP_LIBRARY", has_driver ? names : none);
  if (library == NULL) return false;
  driver->enter = aot_hip_enter;
  driver->leave = aot_hip_leave;
  driver->find_target = aot_hip_find_target;
  driver->find_function = aot_hip_find_function;
  driver->copy = aot_hip_copy;
  const bool is_since_6 = aot_bind(library, "hipGetDevicePropertiesR0600", &aot_hip.properties);
  aot_hip.architecture_offset = is_since_6 ? AOT_HIP_ARCHITECTURE_SINCE_6 : AOT_HIP_ARCHITECTURE_BEFORE_6;
  return (is_since_6 || aot_bind(library, "hipGetDeviceProperties", &aot_hip.properties)) &&
         aot_bind(library, "hipInit", &aot_hip.init) &&
         aot_bind(library, "hipGetDevice", &aot_hip.current_device) &&
         aot_bind(library, "hipModuleGetFunction", &aot_hip.get_function) &&
         aot_bind(library, "hipMemcpyAsync", &aot_hip.copy) &&
         aot_bind(library, "hipModuleLoadData", &driver->load_module) &&
         aot_bind(library, "hipMalloc", &driver->allocate) &&
         aot_bind(library, "hipDeviceSynchronize", &driver->synchronize) &&
         aot_bind(library, "hipModuleLaunchKernel", &driver->launch) &&
         aot_hip.init(0) == 0;
}
