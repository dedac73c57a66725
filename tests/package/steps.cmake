# A new folder outside the checkout, in `scratch`, and the way to run a step there.

execute_process(COMMAND mktemp -d -t "tilec package.XXXXXX" OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)

function(fail text)
  file(REMOVE_RECURSE ${scratch})
  message(FATAL_ERROR "${text}")
endfunction()

# Sets `output`.
function(step)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${scratch} RESULT_VARIABLE status
    OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    fail("${ARGV}: ${status}\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_output expected)
  step(${ARGN})
  if(NOT output STREQUAL expected)
    fail("${ARGN} printed '${output}', not '${expected}'")
  endif()
endfunction()
