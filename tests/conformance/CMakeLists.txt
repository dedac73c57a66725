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
add_conformance(core faults kernels language limits memory numerics pitfalls triton_c
  ON interp cpu sim:sm_80 sim:gfx942)
add_conformance(collectives warp ON interp cpu sim:sm_80 sim:gfx942 sim:gfx1100)
