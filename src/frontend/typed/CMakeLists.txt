tilec_add_library(typed DEPENDS tilec_ir tilec_support)
