torchc_add_suite(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(model-callers callers.cpp)
target_link_libraries(model-callers PRIVATE torchc torchc_warnings Threads::Threads)
