# With a CUDA LibTorch, links its back end into `objects` and `library`.
function(torchc_use_cuda objects library)
  if(NOT EXISTS ${TORCHC_LIBTORCH_LIB}/libtorch_cuda.so)
    return()
  endif()
  # Its kernels register themselves, so a linker that drops unused libraries would lose them.
  target_link_options(${library} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${objects} PUBLIC
    ${TORCHC_LIBTORCH_LIB}/libtorch_cuda.so ${TORCHC_LIBTORCH_LIB}/libc10_cuda.so)

  # NVIDIA's wheels sit beside PyTorch's.
  file(GLOB wheels ${TORCHC_LIBTORCH_LIB}/../../nvidia/*)
  find_package(CUDAToolkit QUIET)
  find_path(TORCHC_NCCL_INCLUDE nccl.h HINTS ${wheels} PATH_SUFFIXES include)
  if(NOT CUDAToolkit_FOUND OR NOT TORCHC_NCCL_INCLUDE)
    message(WARNING "The CUDA toolkit or nccl.h was not found, so CUDA graphs, NCCL and "
      "GPUs' names are left out. Set CUDAToolkit_ROOT and TORCHC_NCCL_INCLUDE to have them.")
    return()
  endif()
  target_compile_definitions(${objects} PRIVATE TORCHC_CUDA_TOOLKIT)
  target_include_directories(${objects} SYSTEM PRIVATE ${TORCHC_NCCL_INCLUDE})
  target_link_libraries(${objects} PUBLIC CUDA::cudart)
  target_link_options(${library} INTERFACE LINKER:-rpath-link,${CUDAToolkit_LIBRARY_DIR})

  # It has the driver's name, so it stays out of every folder that a loader searches.
  add_library(stand-in SHARED EXCLUDE_FROM_ALL
    ${PROJECT_SOURCE_DIR}/tests/cuda/stand_in_runtime.cpp)
  target_compile_definitions(stand-in PRIVATE TORCHC_CUDA_TOOLKIT)
  target_include_directories(stand-in SYSTEM PRIVATE ${TORCHC_NCCL_INCLUDE})
  target_link_libraries(stand-in PRIVATE CUDA::toolkit torchc_warnings)
  set_target_properties(stand-in PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_in)
endfunction()
