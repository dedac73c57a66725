# One library stands in for both vendors' drivers. The second has ROCm 5's symbols.
add_library(stand_in_driver SHARED stand_in/driver.cpp)
add_library(stand_in_rocm_5 MODULE stand_in/driver.cpp)
target_compile_definitions(stand_in_rocm_5 PRIVATE ROCM_5)
foreach(library stand_in_driver stand_in_rocm_5)
  target_link_libraries(${library} PRIVATE tilec_options)
  set_target_properties(${library} PROPERTIES CXX_VISIBILITY_PRESET default)
endforeach()

tilec_add_tests(runtime DEPENDS tilec_test_fixture stand_in_driver Threads::Threads)
add_dependencies(runtime_tests stand_in_rocm_5)
target_compile_definitions(runtime_tests PRIVATE
  STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>" STAND_IN_ROCM_5="$<TARGET_FILE:stand_in_rocm_5>")

# The vendors' headers, where they are installed. Without one, its test is skipped.
find_path(TILEC_CUDA_HEADERS cudaTypedefs.h PATHS /usr/local/cuda/include)
find_path(TILEC_HIP_HEADERS hip/hip_runtime_api.h PATHS /opt/rocm/include)
foreach(vendor CUDA HIP)
  if(TILEC_${vendor}_HEADERS)
    target_include_directories(runtime_tests SYSTEM PRIVATE ${TILEC_${vendor}_HEADERS})
    target_compile_definitions(runtime_tests PRIVATE HAS_${vendor}_HEADERS)
  endif()
endforeach()

add_test(NAME runtime.exports COMMAND ${CMAKE_COMMAND}
  -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:tilec_shared> -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake)

add_test(NAME leaks COMMAND compile_and_drop 300)
