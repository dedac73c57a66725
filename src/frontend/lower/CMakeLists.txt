tilec_add_library(lower DEPENDS tilec_typed)
