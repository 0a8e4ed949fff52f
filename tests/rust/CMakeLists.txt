function(torchc_add_rust_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/bindings/rust)
  set_tests_properties(${name} PROPERTIES RESOURCE_LOCK cargo
    ENVIRONMENT "${test_environment};CARGO_TARGET_DIR=${PROJECT_BINARY_DIR}/cargo"
    ENVIRONMENT_MODIFICATION
      "PKG_CONFIG_PATH=set:${PROJECT_BINARY_DIR}/lib/pkgconfig;LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/lib")
endfunction()

torchc_add_rust_test(rust cargo test --quiet --package torchc)
torchc_add_rust_test(rust-examples ${Python3_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
