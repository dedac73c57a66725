tilec_add_library(syntax DEPENDS tilec_support)
