add_subdirectory(typed)
add_subdirectory(check)
add_subdirectory(lower)
tilec_add_library(frontend DEPENDS tilec_check tilec_lower Threads::Threads)
