tilec_add_tests(sim DEPENDS tilec_device_sim)
