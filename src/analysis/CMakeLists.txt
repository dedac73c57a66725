tilec_add_library(analysis DEPENDS tilec_ir)
