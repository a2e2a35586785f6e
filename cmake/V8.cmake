# Defines the target v8::v8. This is the only file that knows where V8 comes from.
#
# No current V8 is packaged by itself, so it is taken from Node's shared library. tests/check-imports.cmake
# holds the executable to V8's symbols alone.
find_path(V8_INCLUDE_DIR v8.h PATH_SUFFIXES node REQUIRED)
find_library(V8_LIBRARY libnode.so.147 REQUIRED)

add_library(v8::v8 SHARED IMPORTED GLOBAL)
set_target_properties(v8::v8 PROPERTIES IMPORTED_LOCATION "${V8_LIBRARY}")
target_include_directories(v8::v8 INTERFACE "${V8_INCLUDE_DIR}")
# V8 has no type information for subclasses of its classes to refer to.
target_compile_options(v8::v8 INTERFACE -fno-rtti)

# Makes `program` load a copy of the library that starts sooner. The script says why.
function(eddy_load_bound_v8 program)
  cmake_path(GET V8_LIBRARY FILENAME name)
  set(copy "${PROJECT_BINARY_DIR}/v8/${name}")
  set(script "${PROJECT_SOURCE_DIR}/scripts/bind-v8.ts")
  add_custom_command(
    OUTPUT "${copy}"
    COMMAND "${NODE}" --no-warnings "${script}" "${V8_LIBRARY}" "${copy}"
    DEPENDS "${V8_LIBRARY}" "${script}"
    COMMENT "Binding V8's calls to itself"
    VERBATIM)
  target_sources(${program} PRIVATE "${copy}")
  set_property(TARGET ${program} PROPERTY BUILD_RPATH "${PROJECT_BINARY_DIR}/v8" ${CMAKE_BUILD_RPATH})
endfunction()
