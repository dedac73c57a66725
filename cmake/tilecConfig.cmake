# What find_package(tilec) reads. It gives tilec::tilec, tilec::command and tilec_add_kernels.
include(${CMAKE_CURRENT_LIST_DIR}/tilecTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/add_kernels.cmake)
