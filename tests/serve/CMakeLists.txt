pkg_check_modules(empty_server_libraries REQUIRED IMPORTED_TARGET libmicrohttpd)

add_executable(empty-server empty_server.cc)
target_link_libraries(empty-server PRIVATE PkgConfig::empty_server_libraries Threads::Threads)
