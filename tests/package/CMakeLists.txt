set(settings -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR}
  -DCXX_COMPILER=${CMAKE_CXX_COMPILER})
add_test(NAME package.subdirectory COMMAND ${CMAKE_COMMAND} ${settings} -P ${CMAKE_CURRENT_SOURCE_DIR}/subdirectory.cmake)
if(TILEC_INSTALL)
  add_test(NAME package.installed COMMAND ${CMAKE_COMMAND} ${settings} -P ${CMAKE_CURRENT_SOURCE_DIR}/installed.cmake)
endif()

# Never built here; it tells the linter how the file compiles.
add_library(consumer OBJECT EXCLUDE_FROM_ALL consumer/embedded.cpp)
target_link_libraries(consumer PRIVATE tilec::tilec)
