tilec_add_library(npy DEPENDS fmt::fmt)
