tilec_add_library(nvptx DEPENDS tilec_gpu)
