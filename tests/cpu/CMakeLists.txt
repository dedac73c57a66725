tilec_add_tests(cpu DEPENDS tilec_device_cpu tilec_device_interp tilec_frontend)
target_sources(cpu_tests PRIVATE ../transform/interpreted.cpp ../transform/random_kernel.cpp)
