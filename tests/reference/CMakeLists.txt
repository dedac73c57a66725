tilec_add_tests(reference DEPENDS tilec_frontend)
target_compile_definitions(reference_tests PRIVATE TILEC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
