# Runs the generator into ${out}, and lists what it writes in ${generated}.
file(GLOB schemas CONFIGURE_DEPENDS schema/*.yaml)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/include/*.h)
foreach(header ${headers})
  configure_file(${PROJECT_SOURCE_DIR}/${header} ${out}/${header} COPYONLY)
endforeach()
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/)

set(generated
  share/torchc/api.json generated/abi.lock generated/api_json.cpp generated/enum_tables.h
  include/torchc/generated.h include/torchc/objects.h
  include/torchc/operators.h include/torchc/operators_unstable.h)
foreach(shard RANGE 3)
  list(APPEND generated generated/operators_${shard}.cpp)
endforeach()
foreach(schema ${schemas})
  cmake_path(GET schema STEM group)
  list(APPEND generated
    include/torchc/${group}.h generated/${group}.cpp generated/constructors/${group}.h)
endforeach()
list(TRANSFORM generated PREPEND ${out}/)

set(inputs ${PROJECT_VERSION} ${TORCHC_LIBTORCH_VERSION} ${TORCHC_NATIVE_FUNCTIONS}
  ${CMAKE_CURRENT_SOURCE_DIR}/abi.lock ${schemas} ${headers})
add_custom_command(
  OUTPUT ${out}/generated/stamp
  BYPRODUCTS ${generated}
  COMMAND torchc-generate ${out} ${inputs}
  COMMAND ${CMAKE_COMMAND} -E touch ${out}/generated/stamp
  DEPENDS torchc-generate ${TORCHC_NATIVE_FUNCTIONS} abi.lock ${schemas} ${headers}
  COMMENT "Generating the ABI"
  VERBATIM)
add_custom_target(torchc_generated DEPENDS ${out}/generated/stamp)
# The Go and Rust wrappers, unformatted. `make bindings` puts them in place.
add_custom_target(torchc_wrappers
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${out}/wrappers
  COMMAND torchc-generate-bindings ${out}/wrappers ${inputs}
  VERBATIM)
