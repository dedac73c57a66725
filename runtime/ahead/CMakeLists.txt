# Each piece of the generated C becomes a raw string literal, in <name>.c.inc.
file(GLOB pieces CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/c c/*.c)
foreach(name ${pieces})
  file(READ c/${name} text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"piece(@text@)piece\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS c/${name})
endforeach()

tilec_add_library(ahead DEPENDS tilec_driver)
target_include_directories(tilec_ahead PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
