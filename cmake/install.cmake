# `cmake --install` gives the library, for find_package(scoresweep), and the command.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/scoresweep)
install(TARGETS scoresweep EXPORT scoresweep_targets COMPONENT library)
install(DIRECTORY include/scoresweep TYPE INCLUDE COMPONENT library)
install(EXPORT scoresweep_targets NAMESPACE scoresweep:: FILE scoresweep-targets.cmake DESTINATION ${package_folder}
  COMPONENT library)
configure_package_config_file(cmake/scoresweep-config.cmake.in scoresweep-config.cmake
  INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(scoresweep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/scoresweep-config.cmake ${PROJECT_BINARY_DIR}/scoresweep-config-version.cmake
  DESTINATION ${package_folder} COMPONENT library)

if(SCORESWEEP_COMMAND)
  install(TARGETS scoresweep_cli RUNTIME_DEPENDENCY_SET command_libraries COMPONENT command)
  # For the archive of `./dev package`: all that the command loads, but for the system's own libraries.
  install(RUNTIME_DEPENDENCY_SET command_libraries POST_EXCLUDE_REGEXES "^/(usr/)?lib" DESTINATION lib
    COMPONENT command_libraries EXCLUDE_FROM_ALL)
endif()
