include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/torchc)
install(TARGETS torchc EXPORT torchc)
install(EXPORT torchc NAMESPACE torchc:: FILE torchcConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(torchcConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/torchcConfigVersion.cmake DESTINATION ${package_dir})

install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/share/torchc/api.json LICENSE
  DESTINATION ${CMAKE_INSTALL_DATADIR}/torchc)

# One file for the build tree and one to install. Each finds the rest from its own place.
function(torchc_write_pkg_config path libdir includedir)
  file(RELATIVE_PATH to_prefix /${libdir}/pkgconfig /)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/torchc.pc.in ${path} @ONLY)
endfunction()
torchc_write_pkg_config(lib/pkgconfig/torchc.pc lib include)
torchc_write_pkg_config(generated/torchc.pc ${CMAKE_INSTALL_LIBDIR} ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_BINARY_DIR}/generated/torchc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
