# libFuzzer targets for our own parsers; `make fuzz` builds and runs them. To add one, write
# NAME_fuzzer.cpp and seeds/NAME_seeds.py, and list its parser's files here.
file(GLOB parsers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/*.cpp)
foreach(name exported formula graph_reader interface package pytree serialized)
  list(APPEND parsers ${PROJECT_SOURCE_DIR}/src/model/${name}.cpp)
endforeach()
list(APPEND parsers ${PROJECT_SOURCE_DIR}/src/graph/arithmetic.cpp)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

# Only the parsers are built again, with instruments. The linker takes the rest from this archive.
add_library(torchc_fuzz_rest STATIC EXCLUDE_FROM_ALL)
target_link_libraries(torchc_fuzz_rest PUBLIC torchc_objects)

add_library(torchc_fuzz_parsers OBJECT EXCLUDE_FROM_ALL ${parsers})
target_link_libraries(torchc_fuzz_parsers PUBLIC torchc_fuzz_rest)
target_compile_options(torchc_fuzz_parsers PRIVATE -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_precompile_headers(torchc_fuzz_parsers PRIVATE <ATen/ATen.h> <fmt/ranges.h> <filesystem>)
set_target_properties(torchc_fuzz_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(torchc_fuzz_support OBJECT EXCLUDE_FROM_ALL exercise.cpp)
target_link_libraries(torchc_fuzz_support PUBLIC torchc_fuzz_rest torchc_warnings)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source ${targets})
  string(REGEX REPLACE ".*/(.*)_fuzzer.cpp" "fuzz-\\1" name ${source})
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE torchc_fuzz_parsers torchc_fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  add_dependencies(fuzzers ${name})
endforeach()
