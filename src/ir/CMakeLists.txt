tilec_add_library(ir DEPENDS tilec_support)
