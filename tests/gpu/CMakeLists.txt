tilec_add_tests(gpu DEPENDS tilec_gpu tilec_test_fixture)
