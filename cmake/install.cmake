# What `cmake --install` copies, and the packages that CPack makes of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tilec)
write_basic_package_version_file(tilecConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS tilec tilec_shared EXPORT tilec INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tilec TYPE INCLUDE)
install(EXPORT tilec NAMESPACE tilec:: FILE tilecTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/tilecConfig.cmake cmake/add_kernels.cmake ${PROJECT_BINARY_DIR}/tilecConfigVersion.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)

# A build has one set of CPack's settings, and it is the outer project's.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_VENDOR "The tilec authors")
  set(CPACK_PACKAGE_CONTACT "The tilec authors")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiler of tile kernels for GPUs and CPUs")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The tilec command, its C++ library and headers, and a CMake package.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
