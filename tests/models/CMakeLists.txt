torchc_add_suite(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(model-callers callers.cpp)
target_link_libraries(model-callers PRIVATE torchc torchc_warnings Threads::Threads)

add_executable(run-model zoo/run_model.c)
target_link_libraries(run-model PRIVATE torchc torchc_warnings)
