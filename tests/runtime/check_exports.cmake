# Fails if LIBRARY exports anything but the public API, whose names are all directly in the namespace tilec.
execute_process(COMMAND ${NM} --dynamic --defined-only --demangle ${LIBRARY}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "tilec::Device::open")
  message(FATAL_ERROR "the API is not exported:\n${symbols}")
endif()
string(REGEX REPLACE "[0-9a-f]+ . ([a-z ]+ for )?tilec::([A-Z]|[a-z_]+[[(])[^\n]*\n" "" others "${symbols}")
if(others)
  message(FATAL_ERROR "exported, but not part of the API:\n${others}")
endif()
