# Installs tilec, moves the installed copy, and builds and runs programs against it.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)
set(ENV{TILEC_CACHE_DIR} ${scratch}/cache)
# The programs hold their data in the host's memory.
set(ENV{TILEC_CUDA_LIBRARY} ${scratch}/absent.so)
set(ENV{TILEC_HIP_LIBRARY} ${scratch}/absent.so)

step(${CMAKE_COMMAND} --install ${BUILD} --prefix first)
file(RENAME ${scratch}/first ${scratch}/prefix)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer/ ${SOURCE}/examples/add.tl DESTINATION ${scratch})
file(WRITE "${scratch}/headers/factor.h" "#define FACTOR 2\n")

step(${CMAKE_COMMAND} -S . -B build -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${scratch}/prefix)
step(${CMAKE_COMMAND} --build build)
expect_output("2000 3000\n" build/embedded)
expect_output("cpu 25\n" build/launched)
step(ldd build/launched)
if(output MATCHES "libtilec|LLVM|libcuda|libamdhip")
  fail("a program with launchers needs more than the C library:\n${output}")
endif()

step(${CMAKE_COMMAND} --build build)
if(output MATCHES "Compiling scale")
  fail("kernels were compiled again though nothing had changed")
endif()
file(WRITE "${scratch}/headers/factor.h" "#define FACTOR 3\n")
step(${CMAKE_COMMAND} --build build --target launched)
expect_output("cpu 35\n" build/launched)

file(REMOVE_RECURSE ${scratch})
