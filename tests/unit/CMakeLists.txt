find_package(Catch2 REQUIRED)

add_executable(unit-tests)
glob_sources(unit-tests *.cc)
target_compile_options(unit-tests PRIVATE -O0)
target_link_libraries(unit-tests PRIVATE fs react Catch2::Catch2WithMain)
target_compile_definitions(unit-tests PRIVATE GITKV_VECTORS="${PROJECT_SOURCE_DIR}/tests/vectors")
