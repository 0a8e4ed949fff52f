add_executable(test-generator schema_test.cpp model_test.cpp)
target_link_libraries(test-generator PRIVATE torchc_binding_emitters Catch2::Catch2WithMain)
add_test(NAME generator COMMAND test-generator)
