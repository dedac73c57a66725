function(imports_numpy result candidate)
  execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(TILEC_PYTHON_WITH_NUMPY python3 VALIDATOR imports_numpy)

# add_conformance(groups... ON devices...): a test for each group, named conformance.<group>.
function(add_conformance)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "ON")
  list(JOIN arg_ON "," devices)
  foreach(group ${arg_UNPARSED_ARGUMENTS})
    add_test(NAME conformance.${group}
      COMMAND ${TILEC_PYTHON_WITH_NUMPY} ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${group}
              --tilec ${PROJECT_BINARY_DIR}/tilec --devices ${devices})
    # The runner uses every core.
    set_tests_properties(conformance.${group} PROPERTIES RUN_SERIAL TRUE ENVIRONMENT TILEC_VERIFY=1)
  endforeach()
endfunction()

add_conformance(codegen errors inputs tuning ON cpu)
set(one_of_each interp cpu sim:sm_80 sim:gfx942)
add_conformance(core faults language limits memory numerics triton_c ON ${one_of_each})
# These meet the instructions that differ between generations.
add_conformance(kernels pitfalls ON ${one_of_each} sim:sm_90 sim:gfx1100)
add_conformance(collectives warp
  ON ${one_of_each} sim:sm_75 sim:sm_90 sim:sm_120 sim:gfx90a sim:gfx1100 sim:gfx1201)
