set(out ${PROJECT_BINARY_DIR})
include(Generate.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(tensorboard/encoding|simd/routines).cpp$")
if(TORCHC_TENSORBOARD)
  list(FILTER sources EXCLUDE REGEX "/tensorboard/without_encoding.cpp$")
endif()
list(FILTER generated INCLUDE REGEX "\\.cpp$")
# An operator that this LibTorch lacks uses none of its parameters.
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
# Square roots vectorize only without errno, and unfused products repeat on every processor.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/optim/kernels.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-ffp-contract=off;-Wno-psabi" SKIP_PRECOMPILE_HEADERS ON)
# Without NDEBUG, RecordFunction checks a member that LibTorch's release builds never set.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/profiler/profiler.cpp PROPERTIES
  COMPILE_DEFINITIONS NDEBUG SKIP_PRECOMPILE_HEADERS ON)

# The objects are a target of their own, for the fuzzers and the tests of the core.
add_library(torchc_objects OBJECT ${sources} ${generated})
add_dependencies(torchc_objects torchc_generated)
target_include_directories(torchc_objects PUBLIC
  . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ${out}/generated ${out}/include)
target_compile_definitions(torchc_objects PRIVATE TORCHC_PROJECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(torchc_objects
  PUBLIC torchc_libtorch nlohmann_json::nlohmann_json ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE torchc_warnings)
if(EXISTS ${TORCHC_LIBTORCH_INCLUDE}/fmt AND NOT EXISTS ${TORCHC_LIBTORCH_LIB}/libfmt.so)
  # Wheels bring their own fmt headers, with no library, and those come first on the path.
  target_compile_definitions(torchc_objects PUBLIC FMT_HEADER_ONLY)
else()
  target_link_libraries(torchc_objects PUBLIC fmt::fmt)
endif()
if(TORCHC_MIMALLOC)
  target_compile_definitions(torchc_objects PRIVATE TORCHC_MIMALLOC)
  target_link_libraries(torchc_objects PUBLIC mimalloc)
endif()
# The vector code needs none of LibTorch, and nothing else needs Highway.
add_library(torchc_simd STATIC ${PROJECT_SOURCE_DIR}/src/tuning/simd/routines.cpp)
target_include_directories(torchc_simd PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(torchc_simd PRIVATE torchc_warnings)
if(TORCHC_HIGHWAY)
  target_compile_definitions(torchc_simd PRIVATE TORCHC_HIGHWAY)
  target_link_libraries(torchc_simd PRIVATE hwy::hwy)
endif()
target_link_libraries(torchc_objects PUBLIC torchc_simd)
if(TORCHC_TENSORBOARD)
  # Compiled apart from LibTorch, whose wheels put an old protobuf's headers first on the path.
  add_library(torchc_event_encoding STATIC ${PROJECT_SOURCE_DIR}/src/tensorboard/encoding.cpp)
  target_include_directories(torchc_event_encoding PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(torchc_event_encoding PRIVATE
    protobuf::libprotobuf absl::crc32c PNG::PNG torchc_warnings)
  target_link_libraries(torchc_objects PUBLIC torchc_event_encoding)
endif()
target_precompile_headers(torchc_objects PRIVATE
  <ATen/ATen.h> <ATen/core/dispatch/Dispatcher.h> <torch/csrc/autograd/function.h>
  <fmt/format.h> <fmt/ranges.h> <filesystem> <fstream> <ranges> <span>)

add_library(torchc SHARED)
add_library(torchc::torchc ALIAS torchc)
target_link_libraries(torchc PRIVATE $<BUILD_INTERFACE:torchc_objects>)
target_include_directories(torchc INTERFACE
  $<BUILD_INTERFACE:${out}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A linker with a sysroot, such as conda's, does not follow our run path by itself.
target_link_options(torchc INTERFACE LINKER:-rpath-link,${TORCHC_LIBTORCH_LIB})
# MKL calls into libm without naming it, so dlopen crashes unless a library that LibTorch names
# after MKL has had libm set up. Naming all of abseil ourselves would put those before it.
target_link_options(torchc PRIVATE LINKER:--as-needed)
# nodelete: LibTorch keeps pointers to our allocator and kernels, so we must never be unloaded.
target_link_options(torchc PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
# Nor are our static objects ever destroyed: see src/runtime/lifetimes.h.
target_link_options(torchc PRIVATE LINKER:--wrap=__cxa_atexit)
set_target_properties(torchc PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINKER_LANGUAGE CXX
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  # Otherwise CMake pads the build tree's run path with empty entries, which mean ".".
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH ${TORCHC_LIBTORCH_LIB}
  INSTALL_RPATH_USE_LINK_PATH ON)

include(${PROJECT_SOURCE_DIR}/cmake/Cuda.cmake)
torchc_use_cuda(torchc_objects torchc)

# Last on the path, so that Gloo's real headers win where LibTorch ships them.
foreach(header algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT ${out}/generated/stand_ins/gloo/${header}.h
    CONTENT "#include \"distributed/gloo_declarations.h\"\n")
endforeach()
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/distributed/rendezvous.cpp
  PROPERTIES COMPILE_OPTIONS -idirafter${out}/generated/stand_ins)
