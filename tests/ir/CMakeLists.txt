tilec_add_tests(ir DEPENDS tilec_ir)
target_compile_definitions(ir_tests PRIVATE TILEC_STORED_IR="${CMAKE_CURRENT_SOURCE_DIR}/version_1.tir")
