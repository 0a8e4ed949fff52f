include(${CMAKE_CURRENT_LIST_DIR}/LibTorch.cmake)

macro(torchc_require package advice)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "torchc needs ${package} ${ARGN}. ${advice} "
      "If it is installed elsewhere, add that place to CMAKE_PREFIX_PATH.")
  endif()
endmacro()

torchc_require(fmt "Install conda-forge's fmt or Debian's libfmt-dev." 9)
torchc_require(yaml-cpp "Install conda-forge's yaml-cpp or Debian's libyaml-cpp-dev.")
torchc_require(nlohmann_json "Install conda-forge's nlohmann_json or Debian's nlohmann-json3-dev.")
torchc_require(ZLIB "Install conda-forge's zlib or Debian's zlib1g-dev.")
torchc_require(Threads "Install a C library with POSIX threads.")
if(TORCHC_MIMALLOC)
  torchc_require(mimalloc
    "Install conda-forge's mimalloc, or do without its speed with -DTORCHC_MIMALLOC=OFF.")
endif()
if(TORCHC_HIGHWAY)
  torchc_require(hwy
    "Install conda-forge's libhwy, or use LibTorch's kernels alone with -DTORCHC_HIGHWAY=OFF." 1.4)
endif()
if(TORCHC_TENSORBOARD)
  set(otherwise "or do without the TensorBoard writer with -DTORCHC_TENSORBOARD=OFF.")
  torchc_require(absl "Install conda-forge's libabseil, ${otherwise}")
  torchc_require(protobuf "Install conda-forge's libprotobuf, ${otherwise}")
  torchc_require(PNG "Install conda-forge's libpng, ${otherwise}")
endif()
if(TORCHC_TESTS)
  torchc_require(Catch2 "Install conda-forge's catch2, or set -DTORCHC_TESTS=OFF." 3)
  torchc_require(Python3 "The tests compare with Python PyTorch." COMPONENTS Interpreter)
endif()

# yaml-cpp 0.7 names its target without a name space.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
