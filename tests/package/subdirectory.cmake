# Configures a project that has tilec inside it. That project makes the checks.
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)
step(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/parent -B . -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${CXX_COMPILER}
  -DFETCHCONTENT_SOURCE_DIR_TILEC=${SOURCE})
step(${CMAKE_COMMAND} --install . --prefix prefix)
foreach(leak CPackConfig.cmake compile_commands.json prefix _deps/tilec-build/tests)
  if(EXISTS ${scratch}/${leak})
    fail("tilec added ${leak} to the outer project's build")
  endif()
endforeach()
file(REMOVE_RECURSE ${scratch})
