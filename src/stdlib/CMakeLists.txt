# Each .tl file becomes a raw string literal, in <name>.tl.inc.
file(GLOB texts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.tl)
foreach(name ${texts})
  file(READ ${name} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"library(@text@)library\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
endforeach()

tilec_add_library(stdlib)
target_include_directories(tilec_stdlib PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
