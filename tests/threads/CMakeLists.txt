torchc_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test-threads PRIVATE $<$<BOOL:${TORCHC_SANITIZE}>:TORCHC_SANITIZE>)

# The fork tests again, with LibTorch's teams started by GNU's OpenMP, as in the wheels.
find_file(TORCHC_GNU_OPENMP libgomp.so.1 REQUIRED NO_DEFAULT_PATH
  PATHS /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu /usr/lib64 /usr/lib)
foreach(release new old)
  add_library(torchc_test_gnu_${release} MODULE gnu_openmp.c)
  target_link_libraries(torchc_test_gnu_${release} PRIVATE torchc_warnings ${CMAKE_DL_LIBS})
  add_test(NAME fork-gnu-${release} COMMAND test-threads "[fork]")
  set_tests_properties(fork-gnu-${release} PROPERTIES ENVIRONMENT
    "LD_PRELOAD=$<TARGET_FILE:torchc_test_gnu_${release}>:${TORCHC_GNU_OPENMP};TORCHC_TEST_OPENMP=${release}")
endforeach()
target_compile_definitions(torchc_test_gnu_new PRIVATE CAN_PAUSE)

# Programs that end, or that limit OpenMP, in the ways that the Python tests name. Each is linked to
# the library, and can also be opened by a program that is not.
add_library(threads-scenes MODULE scenes.cpp)
add_executable(threads-linked scenes.cpp scenes_host.c)
add_executable(threads-opening scenes_host.c)
foreach(target threads-scenes threads-linked)
  target_link_libraries(${target} PRIVATE torchc torchc_warnings Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
target_link_libraries(threads-opening PRIVATE torchc_warnings ${CMAKE_DL_LIBS})
target_compile_definitions(threads-opening PRIVATE SCENES="$<TARGET_FILE:threads-scenes>")
set_target_properties(threads-opening PROPERTIES POSITION_INDEPENDENT_CODE ON LINK_OPTIONS -pie)

# For `make sanitize`. It needs only the table and the scopes, built with ThreadSanitizer.
add_executable(race-handles EXCLUDE_FROM_ALL race_handles.cpp ${PROJECT_SOURCE_DIR}/capi/scopes.cpp
  ${PROJECT_SOURCE_DIR}/capi/handle_table.cpp ${PROJECT_SOURCE_DIR}/src/runtime/error.cpp
  ${PROJECT_SOURCE_DIR}/src/runtime/gate.cpp ${PROJECT_SOURCE_DIR}/src/runtime/striped.cpp)
target_include_directories(race-handles PRIVATE ${PROJECT_SOURCE_DIR}/capi ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(race-handles PRIVATE torchc_libtorch torchc_warnings fmt::fmt Threads::Threads)
target_compile_options(race-handles PRIVATE -O1 -g1 -fsanitize=thread)
target_link_options(race-handles PRIVATE -fsanitize=thread)
