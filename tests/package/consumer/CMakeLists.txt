cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)
find_package(tilec 0.1 REQUIRED)

add_executable(embedded embedded.cpp)
target_link_libraries(embedded PRIVATE tilec::tilec)

tilec_add_kernels(kernels SOURCES scale.tl TARGETS sm_80 sm_90 gfx942 cpu
  PREFIX my_ DEFINES OFFSET=5 INCLUDE_DIRECTORIES headers SET TILE=8)
add_executable(launched launched.c)
target_link_libraries(launched PRIVATE kernels)
