tilec_add_tests(includes)
target_compile_definitions(includes_tests PRIVATE TILEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
