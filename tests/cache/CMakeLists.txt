tilec_add_tests(cache DEPENDS tilec_runtime)
