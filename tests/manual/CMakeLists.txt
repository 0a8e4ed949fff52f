add_test(NAME manual COMMAND Python3::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
# After Go's and Rust's own tests or before them, so that the bindings are compiled once.
set_tests_properties(manual PROPERTIES RESOURCE_LOCK "go;cargo" ENVIRONMENT "${test_environment}")
