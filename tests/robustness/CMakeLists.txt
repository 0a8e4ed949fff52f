add_library(torchc_test_probes MODULE fenced_allocator.cpp warning.cpp)
target_link_libraries(torchc_test_probes PRIVATE torchc_libtorch torchc_warnings Threads::Threads)

torchc_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
