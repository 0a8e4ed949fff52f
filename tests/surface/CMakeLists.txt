add_executable(test-dlopen dlopen.c)
target_include_directories(test-dlopen PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(test-dlopen PRIVATE torchc_warnings ${CMAKE_DL_LIBS})
add_dependencies(test-dlopen torchc)
add_test(NAME dlopen COMMAND test-dlopen $<TARGET_FILE:torchc>)

add_library(torchc_test_extension MODULE extension.cpp)
target_link_libraries(torchc_test_extension PRIVATE torchc_libtorch torchc_warnings)

torchc_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
