# Each folder is a suite. Its *_test.cpp files make one Catch2 program that uses the public header,
# and its test_*.py files one pytest run. A folder with its own CMakeLists.txt decides for itself.
add_library(torchc_test_support STATIC support/support.cpp)
target_include_directories(torchc_test_support PUBLIC support)
target_link_libraries(torchc_test_support PUBLIC
  torchc torchc_warnings Catch2::Catch2WithMain Threads::Threads)
# Tests spend their time in the library, so optimizing them only slows the build.
target_compile_options(torchc_test_support PUBLIC -O0)

set(test_environment TORCHC_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1)

add_custom_target(catch2-suites)

function(torchc_add_suite folder)
  cmake_path(GET folder FILENAME suite)
  file(GLOB cpp_tests CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(cpp_tests)
    add_executable(test-${suite} ${cpp_tests})
    target_link_libraries(test-${suite} PRIVATE torchc_test_support)
    target_precompile_headers(test-${suite} PRIVATE <catch2/catch_test_macros.hpp>
      <catch2/matchers/catch_matchers_string.hpp> <thread> <vector>)
    add_test(NAME ${suite} COMMAND test-${suite})
    set_tests_properties(${suite} PROPERTIES LABELS catch2)
    add_dependencies(catch2-suites test-${suite})
  endif()
  file(GLOB python_tests CONFIGURE_DEPENDS ${folder}/test_*.py)
  if(python_tests)
    add_test(NAME ${suite}-python COMMAND Python3::Interpreter -m pytest -q ${folder})
    set_tests_properties(${suite}-python PROPERTIES ENVIRONMENT "${test_environment}")
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true *)
foreach(folder ${folders})
  if(EXISTS ${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(IS_DIRECTORY ${folder})
    torchc_add_suite(${folder})
  endif()
endforeach()
