file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(torchc_generator STATIC ${sources})
target_include_directories(torchc_generator PUBLIC .)
target_link_libraries(torchc_generator
  PUBLIC fmt::fmt torchc_warnings
  PRIVATE yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json)
# It runs for a second; optimizing it would take far longer than that.
target_compile_options(torchc_generator PUBLIC -O0)

add_executable(torchc-generate main.cpp)
target_link_libraries(torchc-generate PRIVATE torchc_generator)

add_subdirectory(bindings)
