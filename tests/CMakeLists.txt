add_subdirectory(bench)
add_subdirectory(faults)
add_subdirectory(install)
add_subdirectory(model)
add_subdirectory(serve)
add_subdirectory(support)
add_subdirectory(unit)

# fuzz/run builds them; this is for the linter.
add_library(fuzz-targets OBJECT EXCLUDE_FROM_ALL)
glob_sources(fuzz-targets fuzz/*.cc)

add_test(NAME unit COMMAND unit-tests)

# Each file is one test to ctest. The programs that the tests run are found in the build directory.
find_program(BATS bats REQUIRED)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.bats)
foreach(suite ${suites})
  string(REPLACE ".bats" "" name ${suite})
  add_test(NAME ${name} COMMAND ${BATS} --print-output-on-failure --timing ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT GITKV_BUILD=${CMAKE_BINARY_DIR} TIMEOUT 900)
  if(name MATCHES "^(command|mount)/" AND NOT name MATCHES "layout")
    add_test(NAME ${name}-packed COMMAND ${BATS} --print-output-on-failure --timing --filter-tags !branches
                                         ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
    set_tests_properties(${name}-packed PROPERTIES ENVIRONMENT "GITKV_BUILD=${CMAKE_BINARY_DIR};LAYOUT=packed" TIMEOUT 900)
  endif()
endforeach()

# Whichever tests are chosen, a sanitized run ends with the check for reports.
if(GITKV_SANITIZE)
  get_directory_property(tests TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT GITKV_SANITIZE=${GITKV_SANITIZE})
  set_tests_properties(${tests} PROPERTIES FIXTURES_REQUIRED sanitizers TIMEOUT 3600)
endif()
