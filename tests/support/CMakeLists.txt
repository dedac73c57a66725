tilec_add_tests(support DEPENDS tilec_support)
