# tilec_llvm and tilec_lld: LLVM and its linker as static archives, so that the command starts quickly and
# needs no LLVM installed.

find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)

llvm_map_components_to_libnames(llvm_libraries
  passes orcjit irreader bitwriter linker native
  NVPTXCodeGen NVPTXDesc NVPTXInfo AMDGPUCodeGen AMDGPUAsmParser AMDGPUDesc AMDGPUInfo)

add_library(tilec_llvm INTERFACE)
target_include_directories(tilec_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tilec_llvm INTERFACE ${llvm_libraries})
