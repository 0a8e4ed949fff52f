# bench/torchc/ times the C ABI and bench/cpp/ stock LibTorch. They never share a process.
function(torchc_add_peer peer)
  file(GLOB sources CONFIGURE_DEPENDS ${peer}/*.cpp)
  add_executable(bench-${peer} EXCLUDE_FROM_ALL peer.cpp ${sources})
  target_include_directories(bench-${peer} PRIVATE .)
  target_link_libraries(bench-${peer} PRIVATE torchc_warnings ${ARGN})
endfunction()

torchc_add_peer(torchc torchc)
torchc_add_peer(cpp torchc_libtorch)
if(EXISTS ${TORCHC_LIBTORCH_LIB}/libtorch_cuda.so)
  target_link_libraries(bench-cpp PRIVATE -Wl,--no-as-needed ${TORCHC_LIBTORCH_LIB}/libtorch_cuda.so)
endif()
target_precompile_headers(bench-cpp PRIVATE <torch/torch.h>)

add_subdirectory(wide)

add_custom_target(benchmarks DEPENDS bench-torchc bench-cpp)
