tilec_add_library(cache DEPENDS tilec_driver ${CMAKE_DL_LIBS})
# The linker's digest of the program or library tells one build of the compiler from another.
target_link_options(tilec_cache INTERFACE LINKER:--build-id)
