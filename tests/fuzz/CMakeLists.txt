# One libFuzzer program, built by Clang from the parsers' own files. Only those steer the search.
set(parsers http/head_reader http/message http/parser process/framing runtime/modules/subpaths text/percent
  url/host url/parser url/parts url/syntax websocket/frame websocket/message)
set(helpers compress/brotli compress/codec compress/deflate compress/zstd core/assert core/bytes text/avx2
  text/avx512 text/utf8 websocket/fault)
foreach(list IN ITEMS parsers helpers)
  list(TRANSFORM ${list} REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cc")
endforeach()
file(GLOB subjects CONFIGURE_DEPENDS *.cc)

add_executable(fuzz ${parsers} ${helpers} ${subjects})
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS "-O1;-fsanitize=fuzzer-no-link,undefined")
target_compile_options(fuzz PRIVATE -fsanitize=address -fno-sanitize-recover=all -gline-tables-only)
target_compile_definitions(fuzz PRIVATE _GLIBCXX_ASSERTIONS)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer,address,undefined)

include(../../cmake/V8.cmake) # For its headers alone, which the errors of module resolution include.
get_target_property(libraries eddy_engine EDDY_LIBRARIES)
target_include_directories(fuzz PRIVATE ../../include ../../src)
target_include_directories(fuzz SYSTEM PRIVATE $<TARGET_PROPERTY:v8::v8,INTERFACE_INCLUDE_DIRECTORIES>
  "${z-ng_INCLUDE_DIR}")
target_link_libraries(fuzz PRIVATE ${libraries})
