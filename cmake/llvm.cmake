# tilec_llvm and tilec_lld: LLVM and its linker as static archives, so that the command starts quickly and
# needs no LLVM installed.

find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)

llvm_map_components_to_libnames(llvm_libraries
  passes orcjit irreader bitwriter linker native
  NVPTXCodeGen NVPTXDesc NVPTXInfo AMDGPUCodeGen AMDGPUAsmParser AMDGPUDesc AMDGPUInfo)

add_library(tilec_llvm INTERFACE)
target_include_directories(tilec_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tilec_llvm INTERFACE ${llvm_libraries})

# Programs take LLVM's compression libraries as archives too, where the system has them. A shared library cannot:
# they are not position-independent.
find_library(TILEC_ZLIB_ARCHIVE libz.a)
find_library(TILEC_ZSTD_ARCHIVE libzstd.a)
if(TILEC_ZLIB_ARCHIVE AND TILEC_ZSTD_ARCHIVE)
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  get_target_property(needed LLVMSupport INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM needed REPLACE "^ZLIB::ZLIB$" "$<IF:${is_program},${TILEC_ZLIB_ARCHIVE},ZLIB::ZLIB>")
  list(TRANSFORM needed REPLACE "^zstd::libzstd_shared$" "$<IF:${is_program},${TILEC_ZSTD_ARCHIVE},zstd::libzstd_shared>")
  set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${needed}")
endif()
