# Finds LibTorch in a conda environment, a pip wheel or the official zip, as torchc_libtorch.
# find_package(Torch) is not used: it adds stray run paths, and demands a CUDA toolkit that a
# library with no kernels of its own does not need.
set(TORCHC_LIBTORCH "" CACHE PATH "The folder with LibTorch's include/ and lib/")
set(TORCHC_NATIVE_FUNCTIONS "" CACHE FILEPATH "Its native_functions.yaml, if that is not beside it")

set(places ${TORCHC_LIBTORCH})
set(only_there NO_DEFAULT_PATH)
if(NOT TORCHC_LIBTORCH)
  set(only_there "")
  find_program(TORCHC_PYTHON NAMES python3 python)
  # A wheel has the headers in its package; conda has them in the environment.
  execute_process(
    COMMAND ${TORCHC_PYTHON} -c "import importlib.util as u, sys
print(*u.find_spec('torch').submodule_search_locations, sys.prefix, sep=';')"
    OUTPUT_VARIABLE places OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

# What is found is not cached, or a change of TORCHC_LIBTORCH would be ignored.
find_path(TORCHC_LIBTORCH_INCLUDE ATen/ATen.h
  HINTS ${places} PATH_SUFFIXES include ${only_there} NO_CACHE)
if(NOT TORCHC_LIBTORCH_INCLUDE)
  message(FATAL_ERROR "torchc needs LibTorch 2.10 or later, and found none. Set -DTORCHC_LIBTORCH "
    "to a conda environment, a wheel's torch/ folder or the unpacked zip, or run `make`, which "
    "fetches one.")
endif()
cmake_path(SET root NORMALIZE "${TORCHC_LIBTORCH_INCLUDE}/..")
cmake_path(APPEND root lib OUTPUT_VARIABLE TORCHC_LIBTORCH_LIB)
foreach(library c10 torch_cpu torch)
  if(NOT EXISTS ${TORCHC_LIBTORCH_LIB}/lib${library}.so)
    message(FATAL_ERROR "LibTorch's headers are in ${root}, but lib/lib${library}.so is not.")
  endif()
endforeach()

file(GLOB version_headers ${TORCHC_LIBTORCH_INCLUDE}/torch/headeronly/version.h
  ${TORCHC_LIBTORCH_INCLUDE}/torch/csrc/api/include/torch/version.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_headers})
set(TORCHC_LIBTORCH_VERSION "")
foreach(header ${version_headers})
  file(STRINGS ${header} numbers REGEX "#define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM numbers REPLACE ".* " "")
  if(numbers)
    list(JOIN numbers . TORCHC_LIBTORCH_VERSION)
  endif()
endforeach()
if(TORCHC_LIBTORCH_VERSION VERSION_LESS 2.10)
  message(FATAL_ERROR "torchc needs LibTorch 2.10 or later; ${root} has ${TORCHC_LIBTORCH_VERSION}.")
endif()

if(NOT TORCHC_NATIVE_FUNCTIONS)
  file(GLOB site_packages ${root}/lib/python3*/site-packages)
  find_file(packaged_functions native_functions.yaml PATHS ${site_packages} ${root}/..
    PATH_SUFFIXES torchgen/packaged/ATen/native NO_DEFAULT_PATH NO_CACHE)
  set(TORCHC_NATIVE_FUNCTIONS ${packaged_functions})
endif()
if(NOT EXISTS "${TORCHC_NATIVE_FUNCTIONS}")
  message(FATAL_ERROR "torchc needs the native_functions.yaml of LibTorch "
    "${TORCHC_LIBTORCH_VERSION}, which ships only with the Python package. Take it from that "
    "version's wheel (torchgen/packaged/ATen/native/) or PyTorch's source (aten/src/ATen/native/), "
    "and set -DTORCHC_NATIVE_FUNCTIONS to its path.")
endif()
message(STATUS "LibTorch ${TORCHC_LIBTORCH_VERSION}: ${root}")

add_library(torchc_libtorch INTERFACE)
target_include_directories(torchc_libtorch SYSTEM INTERFACE
  ${TORCHC_LIBTORCH_INCLUDE} ${TORCHC_LIBTORCH_INCLUDE}/torch/csrc/api/include)
target_link_libraries(torchc_libtorch INTERFACE
  ${TORCHC_LIBTORCH_LIB}/libtorch_cpu.so ${TORCHC_LIBTORCH_LIB}/libc10.so)
# From 18 on, Clang gives Tensor::const_data_ptr<T> another symbol than g++ gave it in these builds.
if(TORCHC_LIBTORCH_VERSION VERSION_LESS 2.12)
  target_compile_options(torchc_libtorch INTERFACE
    $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fclang-abi-compat=17>)
endif()
