# A program of its own, so that the library's build does not wait for these emitters.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(torchc_binding_emitters STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(torchc_binding_emitters PUBLIC torchc_generator)

add_executable(torchc-generate-bindings EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(torchc-generate-bindings PRIVATE torchc_binding_emitters)
