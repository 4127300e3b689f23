if(NOT TARGET library)
  return()
endif()
find_package(Catch2 REQUIRED)

add_executable(library-tests library_test.cc)
target_compile_options(library-tests PRIVATE -O0)
target_link_libraries(library-tests PRIVATE gitkv::gitkv Catch2::Catch2WithMain Threads::Threads)

# For the linter. The tests build it against what is installed.
add_executable(transfer EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/packaging/example/transfer.cc)
target_link_libraries(transfer PRIVATE gitkv::gitkv)
