tilec_add_library(amdgpu DEPENDS tilec_gpu tilec_lld)
