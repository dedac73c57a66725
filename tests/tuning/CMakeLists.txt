tilec_add_tests(tuning DEPENDS tilec_runtime)
target_compile_definitions(tuning_tests PRIVATE TUNING_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
