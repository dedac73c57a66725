if(NOT TARGET tilec_frontend)
  return()
endif()
tilec_add_library(driver DEPENDS tilec_frontend tilec_transform tilec_nvptx tilec_amdgpu tilec_codegen_cpu Threads::Threads)
