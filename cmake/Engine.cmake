# The engine: every folder of src/ but the runtime and pg. A folder that needs a library links it in its own
# dependencies.cmake.
find_package(Threads REQUIRED)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" src/*.cc)
list(FILTER engine_sources EXCLUDE REGEX "^src/(runtime|pg)/")

add_library(eddy_engine STATIC ${engine_sources})
add_library(eddy::eddy ALIAS eddy_engine)
set_target_properties(eddy_engine PROPERTIES OUTPUT_NAME eddy EXPORT_NAME eddy)
target_compile_features(eddy_engine PUBLIC cxx_std_20)
target_include_directories(eddy_engine PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" PRIVATE src)
target_link_libraries(eddy_engine PUBLIC Threads::Threads)

# Compiles the files of src/`folder` that one hot path passes through as one, so that they inline into each
# other as under link-time optimisation, which users would have to ask for. It takes a fifth off the time in
# user code of the pipelined hello benchmark.
function(eddy_compile_together folder)
  list(TRANSFORM ARGN REPLACE ".+" "src/${folder}/\\0.cc" OUTPUT_VARIABLE files)
  set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${folder})
endfunction()
set_target_properties(eddy_engine PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
eddy_compile_together(http
  date exchange head_reader message parser serializer server_connection server_protocol)
eddy_compile_together(url host parser syntax)
eddy_compile_together(web call http1 response routes syntax)

# Links the engine, or the target that is given third, to library `name`, which installs `header`.
function(eddy_use_library name header)
  set(target ${ARGN} eddy_engine)
  list(GET target 0 target)
  find_library(${name}_LIBRARY ${name})
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES postgresql)
  if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "Eddy needs lib${name} and <${header}>. docs/engine/packaging.md lists the packages.")
  endif()
  target_include_directories(${target} SYSTEM PRIVATE "${${name}_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:${${name}_LIBRARY}>")
  set_property(TARGET ${target} APPEND PROPERTY EDDY_LIBRARIES "${${name}_LIBRARY}")
endfunction()

file(GLOB dependency_lists CONFIGURE_DEPENDS src/*/dependencies.cmake)
foreach(list IN LISTS dependency_lists)
  include("${list}")
endforeach()
