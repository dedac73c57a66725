add_subdirectory(ahead)
add_subdirectory(cache)
add_subdirectory(devices)

# The API as a static library, for the command and the tests.
tilec_add_library(runtime DEPENDS tilec_ahead
  tilec_driver tilec_cache tilec_device_cpu tilec_device_cuda tilec_device_hip tilec_device_interp tilec_device_sim)
target_include_directories(tilec_runtime PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(tilec_runtime PRIVATE TILEC_VERSION="${PROJECT_VERSION}")

# The tuner is built on the API's insides and is itself part of the API, so it is in the same library.
find_package(nlohmann_json REQUIRED)
file(GLOB tuning_sources CONFIGURE_DEPENDS tuning/*.cpp)
target_sources(tilec_runtime PRIVATE ${tuning_sources})
target_link_libraries(tilec_runtime PRIVATE nlohmann_json::nlohmann_json)

# libtilec.so, for everyone else. It exports the API and nothing more.
add_library(tilec_shared SHARED exports.map)
add_library(tilec::tilec ALIAS tilec_shared)
set_target_properties(tilec_shared PROPERTIES
  OUTPUT_NAME tilec
  EXPORT_NAME tilec
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(tilec_shared PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,tilec_runtime>")
target_link_options(tilec_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
target_compile_features(tilec_shared INTERFACE cxx_std_20)
target_include_directories(tilec_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
