add_subdirectory(bench)
add_subdirectory(faults)
add_subdirectory(model)
add_subdirectory(support)
add_subdirectory(unit)

# Each file is one test to ctest. The programs that the tests run are found in the build directory.
find_program(BATS bats REQUIRED)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.bats)
foreach(suite ${suites})
  string(REPLACE ".bats" "" name ${suite})
  add_test(NAME ${name} COMMAND ${BATS} --print-output-on-failure --timing ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT GITKV_BUILD=${CMAKE_BINARY_DIR} TIMEOUT 900)
endforeach()
