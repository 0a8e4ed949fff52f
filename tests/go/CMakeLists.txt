# One at a time, so that each finds the packages that the last one compiled.
function(torchc_add_go_test name)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E env ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES RESOURCE_LOCK go
    ENVIRONMENT "${test_environment};PKG_CONFIG_PATH=${PROJECT_BINARY_DIR}/lib/pkgconfig")
endfunction()

# Go's cache of results would not notice a change in the library.
torchc_add_go_test(go go -C bindings/go test -count=1 ./...)
torchc_add_go_test(go-checked GOEXPERIMENT=cgocheck2 go -C bindings/go test -count=1 -race .)
torchc_add_go_test(go-examples ${Python3_EXECUTABLE} -m pytest -q tests/go)

# cgo compiles this file. The target only tells the linter how.
add_library(go-callers OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bindings/go/internal/abi/callers.c)
target_link_libraries(go-callers PRIVATE torchc torchc_warnings)
set_target_properties(go-callers PROPERTIES C_STANDARD 11 C_EXTENSIONS ON)
