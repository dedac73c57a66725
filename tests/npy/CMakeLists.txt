tilec_add_tests(npy DEPENDS tilec_npy)
