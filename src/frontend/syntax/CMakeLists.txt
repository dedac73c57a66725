find_package(BISON 3.8 REQUIRED)
find_package(FLEX 2.6 REQUIRED)

set(grammar ${PROJECT_SOURCE_DIR}/grammar)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/grammar)
file(MAKE_DIRECTORY ${generated})
bison_target(parser ${grammar}/parser.y ${generated}/parser.cpp
  DEFINES_FILE ${generated}/parser.h COMPILE_FLAGS "-Wall -Wno-precedence")
flex_target(lexer ${grammar}/lexer.l ${generated}/lexer.cpp DEFINES_FILE ${generated}/lexer.h)
set_source_files_properties(${generated}/parser.cpp ${generated}/lexer.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-unused-but-set-variable;-Wno-unused-function;-Wno-unused-parameter")

tilec_add_library(syntax DEPENDS tilec_support)
target_sources(tilec_syntax PRIVATE ${BISON_parser_OUTPUTS} ${FLEX_lexer_OUTPUTS})
target_include_directories(tilec_syntax SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
