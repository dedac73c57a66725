tilec_add_tests(ahead DEPENDS tilec::tilec stand_in_driver ${CMAKE_DL_LIBS})
add_dependencies(ahead_tests stand_in_rocm_5)
target_compile_definitions(ahead_tests PRIVATE
  C_COMPILER="${CMAKE_C_COMPILER}" CXX_COMPILER="${CMAKE_CXX_COMPILER}" SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/scratch"
  STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>" STAND_IN_ROCM_5="$<TARGET_FILE:stand_in_rocm_5>")
