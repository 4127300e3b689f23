find_package(Catch2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(unit-tests ${sources})
target_precompile_headers(unit-tests PRIVATE testing.h)
target_compile_options(unit-tests PRIVATE -O0)
target_link_libraries(unit-tests PRIVATE fs react Catch2::Catch2WithMain)
add_test(NAME unit COMMAND unit-tests)
target_compile_definitions(unit-tests PRIVATE GITKV_VECTORS="${PROJECT_SOURCE_DIR}/tests/vectors")
