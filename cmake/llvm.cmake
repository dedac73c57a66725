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

# LLD's start-up names every back end that LLVM was built with, and its link-time optimiser names Polly, which Debian
# ships only as a plug-in. We link plain AMD objects, so functions that do nothing stand in for those and halve the
# program's size.
set(absent_source "")
foreach(target IN LISTS LLVM_TARGETS_TO_BUILD)
  if(NOT target MATCHES "^(NVPTX|AMDGPU|${LLVM_NATIVE_ARCH})$")
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      string(APPEND absent_source "extern \"C\" void LLVMInitialize${target}${part}() {}\n")
    endforeach()
  endif()
endforeach()
string(APPEND absent_source "void getPollyPluginInfo() {}\n")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/absent_from_llvm.cpp CONTENT "${absent_source}")
add_library(tilec_absent_from_llvm STATIC ${PROJECT_BINARY_DIR}/absent_from_llvm.cpp)
target_link_libraries(tilec_absent_from_llvm PRIVATE tilec_options)
set_target_properties(LLVMExtensions PROPERTIES INTERFACE_LINK_LIBRARIES LLVMSupport)

find_library(TILEC_LLD_ELF liblldELF.a REQUIRED HINTS ${LLVM_LIBRARY_DIR})
find_library(TILEC_LLD_COMMON liblldCommon.a REQUIRED HINTS ${LLVM_LIBRARY_DIR})
add_library(tilec_lld INTERFACE)
target_link_libraries(tilec_lld INTERFACE
  ${TILEC_LLD_ELF} ${TILEC_LLD_COMMON} LLVMDTLTO LLVMLTO LLVMOption tilec_llvm tilec_absent_from_llvm)
