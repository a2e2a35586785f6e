include("${PROJECT_SOURCE_DIR}/cmake/V8.cmake")
find_program(NODE node REQUIRED)
find_package(ICU REQUIRED GLOBAL COMPONENTS uc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
list(FILTER sources EXCLUDE REGEX "^programs/")

# An object library, because nothing refers to a binding by name and an archive would drop them all.
add_library(eddy_runtime OBJECT ${sources})
target_include_directories(eddy_runtime PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(eddy_runtime PUBLIC EDDY_VERSION="${PROJECT_VERSION}")
target_compile_options(eddy_runtime PRIVATE -fno-exceptions)
target_link_libraries(eddy_runtime PUBLIC eddy::eddy v8::v8 ICU::uc)
# For their version numbers.
target_link_libraries(eddy_runtime PUBLIC brotlidec crypto z-ng zstd)

add_executable(eddy-bake programs/bake.cc)
target_link_libraries(eddy-bake PRIVATE eddy_runtime)
set_target_properties(eddy-bake PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

set(generated "${PROJECT_BINARY_DIR}/generated")
set(bundler "${PROJECT_SOURCE_DIR}/scripts/bundle-lib.ts")
file(GLOB_RECURSE lib_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/lib/*.ts")
add_custom_command(
  OUTPUT "${generated}/sources.pack"
  COMMAND "${NODE}" --no-warnings "${bundler}" "${generated}"
  DEPENDS ${lib_sources} "${bundler}" "${PROJECT_SOURCE_DIR}/package-lock.json"
  COMMENT "Bundling lib/"
  VERBATIM)

set(baked "${generated}/snapshot.bin" "${generated}/code-caches.pack")
add_custom_command(
  OUTPUT ${baked} "${generated}/bindings.d.ts"
  COMMAND eddy-bake snapshot "${generated}"
  COMMAND eddy-bake code-caches "${generated}"
  DEPENDS eddy-bake "${generated}/sources.pack"
  COMMENT "Making the start-up snapshot and code caches"
  VERBATIM)

add_executable(eddy programs/main.cc programs/image.cc)
# At each start the dynamic linker searches the libraries in order for 9,000 symbols, and these have most of them.
target_link_options(eddy PRIVATE "LINKER:-lstdc++,-lc,-lcrypto,-licuuc,-lcares,-lzstd")
target_link_libraries(eddy PRIVATE "${V8_LIBRARY}" eddy_runtime)
eddy_load_bound_v8(eddy)
# The dynamic linker looks in the executable first, so addons bind to these and not to libnode's.
target_link_options(eddy PRIVATE "LINKER:--export-dynamic-symbol=napi_*,--export-dynamic-symbol=node_api_*")
set_source_files_properties(programs/image.cc PROPERTIES
  COMPILE_DEFINITIONS EDDY_GENERATED_DIR="${generated}"
  OBJECT_DEPENDS "${baked}")
