add_test(NAME conformance COMMAND Python3::Interpreter -m conformance
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
# The samples are too small to share out, so more threads would only spin.
set_tests_properties(conformance PROPERTIES ENVIRONMENT "${test_environment};OMP_NUM_THREADS=1")
