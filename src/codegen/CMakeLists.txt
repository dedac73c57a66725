tilec_add_library(codegen DEPENDS tilec_ir tilec_llvm)

# The math functions that GPU code takes from libclc: those that math_functions.cpp does not emit inline. A whole
# build of libclc is over 5 MB; these are a few dozen KB.
set(libclc_functions
  _Z3expd _Z4exp2d _Z3logd _Z4log2d _Z4tanhd
  _Z5expm1f _Z5expm1d _Z5log1pf _Z5log1pd _Z3erff _Z3erfd
  _Z3sinf _Z3sind _Z3cosf _Z3cosd _Z3tanf _Z3tand
  _Z3powff _Z3powdd _Z5atan2ff _Z5atan2dd _Z4fmoddd)
list(TRANSFORM libclc_functions PREPEND --func= OUTPUT_VARIABLE extract_options)
list(JOIN libclc_functions , public_functions)

find_path(TILEC_LIBCLC_DIR amdgcn-amd-amdhsa.bc REQUIRED
  HINTS ${LLVM_INSTALL_PREFIX} PATHS /usr /usr/local PATH_SUFFIXES lib/clc lib64/clc share/clc)
find_program(TILEC_LLVM_EXTRACT llvm-extract REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
find_program(TILEC_LLVM_OPT opt REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)

function(embed_libclc macro file)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${file})
  add_custom_command(OUTPUT ${output} DEPENDS ${TILEC_LIBCLC_DIR}/${file} VERBATIM
    COMMAND ${TILEC_LLVM_EXTRACT} --recursive --rglob=.* ${extract_options} ${TILEC_LIBCLC_DIR}/${file} -o ${output}.all
    COMMAND ${TILEC_LLVM_OPT} -passes=internalize,globaldce -internalize-public-api-list=${public_functions}
            ${output}.all -o ${output})
  set_property(SOURCE libclc_bitcode.cpp APPEND PROPERTY OBJECT_DEPENDS ${output})
  set_property(SOURCE libclc_bitcode.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${output}")
endfunction()

embed_libclc(TILEC_LIBCLC_NVPTX nvptx64--.bc)
embed_libclc(TILEC_LIBCLC_AMDGPU amdgcn-amd-amdhsa.bc)
