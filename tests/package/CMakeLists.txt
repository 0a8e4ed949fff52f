# The test builds these with the system's compiler. This target is for the linter.
add_library(torchc_test_host OBJECT EXCLUDE_FROM_ALL host.cpp plugin.cpp)
target_link_libraries(torchc_test_host PRIVATE torchc torchc_warnings)

torchc_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
