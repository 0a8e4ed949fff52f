# It has no run path, so LD_LIBRARY_PATH chooses its libtorchc. `make test-versions` does that.
add_executable(version-probe probe.c)
target_link_libraries(version-probe PRIVATE torchc torchc_warnings)
target_link_options(version-probe PRIVATE LINKER:-z,now)
set_target_properties(version-probe PROPERTIES SKIP_BUILD_RPATH ON)

add_executable(test-other-libtorch other_libtorch.cpp)
target_link_libraries(test-other-libtorch PRIVATE torchc_test_support)
target_compile_definitions(test-other-libtorch PRIVATE BUILT="${TORCHC_LIBTORCH_VERSION}")
set_target_properties(test-other-libtorch PROPERTIES ENABLE_EXPORTS ON)
add_test(NAME other-libtorch COMMAND test-other-libtorch)
