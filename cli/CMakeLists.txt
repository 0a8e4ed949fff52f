add_executable(torchc_cli main.cpp info.cpp inspect.cpp session.cpp)
target_link_libraries(torchc_cli PRIVATE torchc torchc_warnings)
file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(torchc_cli PROPERTIES
  OUTPUT_NAME torchc
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/${to_library};$ORIGIN/../lib")
install(TARGETS torchc_cli)
