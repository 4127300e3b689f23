pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

add_executable(git-host git_host.cc)
target_link_libraries(git-host PRIVATE engine PkgConfig::httplib)
