pkg_check_modules(serve_libraries REQUIRED IMPORTED_TARGET libmicrohttpd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(gitkv ${sources})
target_precompile_headers(gitkv REUSE_FROM engine)
target_link_libraries(gitkv PRIVATE fs react nlohmann_json::nlohmann_json PkgConfig::serve_libraries)
