tilec_add_library(support DEPENDS fmt::fmt Threads::Threads)
