# Instruments everything. A daemon has no standard error, and a test may expect a failure, so each report goes to a
# file; the last test of a run fails if there is one.

set(reports ${CMAKE_BINARY_DIR}/sanitizer-reports)
if(GITKV_SANITIZE STREQUAL address)
  set(sanitize -fsanitize=address,undefined)
  set(static_runtime -static-libasan -static-libubsan)
elseif(GITKV_SANITIZE STREQUAL thread)
  set(sanitize -fsanitize=thread)
  set(static_runtime -static-libtsan)
else()
  message(FATAL_ERROR "GITKV_SANITIZE is address or thread, not ${GITKV_SANITIZE}")
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
add_compile_options(${sanitize} -fno-omit-frame-pointer)
set(sanitizer_link_options ${sanitize})
# As shared libraries, GCC's runtimes must be loaded before libfaketime, and UBSan's ignores log_path.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND sanitizer_link_options ${static_runtime})
endif()
add_link_options(${sanitizer_link_options})

add_library(sanitizer-options OBJECT ${CMAKE_CURRENT_LIST_DIR}/options.cc)
target_compile_definitions(sanitizer-options PRIVATE GITKV_REPORTS="${reports}")
set_target_properties(sanitizer-options PROPERTIES POSITION_INDEPENDENT_CODE ON)
link_libraries($<BUILD_INTERFACE:sanitizer-options>)

add_test(NAME sanitizers/start COMMAND ${CMAKE_CURRENT_LIST_DIR}/reports clear ${reports})
add_test(NAME sanitizers/reports COMMAND ${CMAKE_CURRENT_LIST_DIR}/reports check ${reports})
set_tests_properties(sanitizers/start PROPERTIES FIXTURES_SETUP sanitizers)
set_tests_properties(sanitizers/reports PROPERTIES FIXTURES_CLEANUP sanitizers)
