pkg_check_modules(serve_libraries REQUIRED IMPORTED_TARGET libmicrohttpd)

add_executable(gitkv)
glob_sources(gitkv *.cc */*.cc)
target_link_libraries(gitkv PRIVATE fs react nlohmann_json::nlohmann_json PkgConfig::serve_libraries)
