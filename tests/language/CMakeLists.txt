tilec_add_tests(language DEPENDS tilec_test_fixture fmt::fmt)
