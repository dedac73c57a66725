# tilec_add_kernels(target SOURCES file... TARGETS name...
#                   [PREFIX prefix] [DEFINES NAME[=V]...] [INCLUDE_DIRECTORIES folder...] [SET NAME=V...] [OPTIONS word...])
#
# Compiles each NAME.tl ahead of time into `target`, which can then include NAME.h. Where there is no such target, it
# makes a static library. Call it in the folder that defines the target.

cmake_policy(VERSION 3.25)

function(tilec_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PREFIX" "SOURCES;TARGETS;DEFINES;INCLUDE_DIRECTORIES;SET;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tilec_add_kernels does not take '${arg_UNPARSED_ARGUMENTS}'")
  elseif(NOT DEFINED arg_SOURCES OR NOT DEFINED arg_TARGETS)
    message(FATAL_ERROR "tilec_add_kernels needs SOURCES and TARGETS")
  endif()
  if(NOT TARGET ${target})
    add_library(${target} STATIC)
  endif()

  list(JOIN arg_TARGETS , targets)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  list(TRANSFORM arg_SET PREPEND --set=)
  set(options --emit c --target ${targets} ${arg_DEFINES} ${arg_SET} ${arg_OPTIONS})
  if(DEFINED arg_PREFIX)
    list(APPEND options --prefix ${arg_PREFIX})
  endif()
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory)
    list(APPEND options -I ${directory})
  endforeach()
  list(FILTER arg_TARGETS EXCLUDE REGEX "^(sm_|gfx)")

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/tilec_kernels/${target})
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM LAST_ONLY name)
    set(outputs ${folder}/${name}.c ${folder}/${name}.h)
    if(arg_TARGETS)
      list(APPEND outputs ${folder}/${name}.o)
    endif()
    add_custom_command(OUTPUT ${outputs} VERBATIM COMMENT "Compiling ${name} for ${targets}"
      COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
      COMMAND tilec::command ${source} ${options} -o ${folder}/${name}.c --depfile ${folder}/${name}.d
      DEPENDS ${source} $<TARGET_FILE:tilec::command> DEPFILE ${folder}/${name}.d)
    if(NOT CMAKE_C_COMPILER_LOADED)
      set_source_files_properties(${folder}/${name}.c PROPERTIES LANGUAGE CXX)
    endif()
    target_sources(${target} PRIVATE ${outputs})
  endforeach()

  find_package(Threads REQUIRED)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
endfunction()
