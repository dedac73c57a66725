tilec_add_tests(command DEPENDS)
add_dependencies(command_tests tilec)
target_compile_definitions(command_tests PRIVATE TILEC_COMMAND="$<TARGET_FILE:tilec>")
