tilec_add_tests(syntax DEPENDS tilec_syntax)
