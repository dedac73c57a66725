add_subdirectory(devices)
