# The program, and the library with its header, CMake package and pkg-config file.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/graphkiln)
install(TARGETS graphkiln)
install(TARGETS graphkiln_shared EXPORT graphkiln)
install(DIRECTORY include/graphkiln TYPE INCLUDE)
install(EXPORT graphkiln NAMESPACE graphkiln:: FILE graphkilnConfig.cmake
        DESTINATION ${package_folder})
# Every release keeps the API of the earlier ones.
write_basic_package_version_file(graphkilnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/graphkilnConfigVersion.cmake DESTINATION ${package_folder})

# Paths are relative to the file, so that `cmake --install --prefix` may move the whole.
file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/graphkiln.pc.in graphkiln.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/graphkiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
