find_package(GTest REQUIRED)

# Tests gain nothing from being optimised, and compile in half the time without it.
add_compile_options(-O0)

# Each folder of engine/ is one program: engine/AREA/ becomes test_AREA.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(test_support PUBLIC eddy::eddy GTest::gtest)
set_source_files_properties(support/peers.cc PROPERTIES COMPILE_DEFINITIONS "EDDY_PROJECT_DIR=\"${PROJECT_SOURCE_DIR}\"")

# Caps on a test's memory and CPU time. A sanitizer's shadow memory would not fit under one.
if(NOT CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize")
  set(engine_caps prlimit --data=4294967296 --cpu=120)
endif()
set(limit_caps prlimit --data=1073741824 --cpu=15)

file(GLOB areas CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/engine" engine/*)
if(NOT EDDY_PG)
  list(REMOVE_ITEM areas pg)
endif()
foreach(area IN LISTS areas)
  file(GLOB sources CONFIGURE_DEPENDS engine/${area}/*.cc)
  add_executable(test_${area} ${sources})
  target_link_libraries(test_${area} PRIVATE test_support)
  add_test(NAME engine/${area} COMMAND ${engine_caps} $<TARGET_FILE:test_${area}> --gtest_brief=1)
  set_tests_properties(engine/${area} PROPERTIES TIMEOUT 300)
  # NAME_example_test.cc runs examples/cpp/NAME.cc.
  foreach(source IN LISTS sources)
    if(source MATCHES "([^/]+)_example_test\\.cc$")
      add_dependencies(test_${area} example_${CMAKE_MATCH_1})
    endif()
  endforeach()
endforeach()
add_dependencies(test_web example_api example_backend example_hello example_stress_server)
if(EDDY_PG)
  target_link_libraries(test_pg PRIVATE eddy::pg)
endif()

# In test_faults alone, the engine's system calls go through engine/faults/calls.cc.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS engine/faults/calls.cc)
file(STRINGS engine/faults/calls.cc wraps REGEX "^WRAP\\(")
string(REGEX MATCHALL "WRAP\\([^,]+, [^,]+" wraps "${wraps}")
list(TRANSFORM wraps REPLACE ".*, " "LINKER:--wrap=")
target_link_options(test_faults PRIVATE ${wraps})
target_include_directories(test_faults SYSTEM PRIVATE "${uring_INCLUDE_DIR}")

# For the thread preset. It compiles only what these tests reach, and the linker drops what refers to the rest.
file(GLOB threaded CONFIGURE_DEPENDS ../src/backend/*.cc ../src/core/*.cc ../src/net/*.cc)
foreach(file IN ITEMS async/connection async/coordination async/executor async/frames async/loop_group async/net
                      async/threads fs/files)
  list(APPEND threaded ../src/${file}.cc)
endforeach()
add_executable(test_threads EXCLUDE_FROM_ALL ${threaded} support/loop_test.cc support/main.cc
  engine/async/threads_test.cc engine/core/loop_test.cc engine/core/pool_test.cc)
set_target_properties(test_threads PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(test_threads PRIVATE . ../include ../src)
target_compile_options(test_threads PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(test_threads PRIVATE GTest::gtest "${uring_LIBRARY}" -Wl,--gc-sections)

if(NOT EDDY_RUNTIME)
  return()
endif()

add_test(NAME only-v8-comes-from-libnode
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DPROGRAM=$<TARGET_FILE:eddy>" "-DLIBRARY=$<TARGET_FILE:v8::v8>"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/check-imports.cmake")

# Never built: it tells clang-tidy where the one file of the fuzzer that needs V8's headers finds them.
add_library(fuzz_packages OBJECT EXCLUDE_FROM_ALL fuzz/packages.cc)
target_link_libraries(fuzz_packages PRIVATE test_support v8::v8)

add_subdirectory(docs)
add_subdirectory(addons)

# eddy with ThreadSanitizer on the runtime and on the engine's threaded parts. These come before the engine's
# archive, so the linker prefers them. The sanitizer must also see the guard of each static that threads share.
file(GLOB threaded CONFIGURE_DEPENDS ../src/core/*.cc ../src/fs/*.cc ../src/tls/trust.cc ../src/tls/default_store.cc)
add_library(tsan_engine OBJECT EXCLUDE_FROM_ALL ${threaded})
target_include_directories(tsan_engine PUBLIC ../include ../src)
target_compile_options(tsan_engine PUBLIC -g1 -fsanitize=thread -Wno-tsan)
target_link_options(tsan_engine PUBLIC -fsanitize=thread)
get_target_property(runtime_sources eddy_runtime SOURCES)
list(TRANSFORM runtime_sources PREPEND ../src/runtime/)
add_executable(eddy-tsan EXCLUDE_FROM_ALL ${runtime_sources} programs/tsan_options.cc)
add_dependencies(eddy-tsan eddy)
set_target_properties(tsan_engine eddy-tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(eddy-tsan PRIVATE "$<TARGET_PROPERTY:eddy_runtime,INTERFACE_COMPILE_DEFINITIONS>")
target_link_options(eddy-tsan PRIVATE LINKER:--wrap=clone)
target_link_libraries(eddy-tsan PRIVATE tsan_engine "$<TARGET_OBJECTS:eddy>"
  "$<TARGET_PROPERTY:eddy_runtime,INTERFACE_LINK_LIBRARIES>" v8::v8 eddy::eddy)

# Runs a program with io_uring denied, as Docker's default profile does.
add_executable(without-io-uring programs/without_io_uring.cc)

# Each js/AREA/*.test.* is one run of eddy. The areas that use sockets run on every backend.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" js/*/*.test.[cm]js)
foreach(script IN LISTS scripts)
  set(backends auto)
  if(script MATCHES "^js/(express|http|http2|net|tls)/")
    set(backends io_uring epoll poll select)
  endif()
  set(caps "")
  if(script MATCHES "^js/limits/")
    set(caps ${limit_caps})
  endif()
  foreach(backend IN LISTS backends)
    add_test(NAME ${script}:${backend} COMMAND ${caps} $<TARGET_FILE:eddy> "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
    set_tests_properties(${script}:${backend} PROPERTIES TIMEOUT 120 ENVIRONMENT EDDY_BACKEND=${backend})
  endforeach()
endforeach()
