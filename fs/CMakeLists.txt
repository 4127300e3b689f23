pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3>=3.12)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(fs STATIC ${sources})
target_compile_definitions(fs PRIVATE FUSE_USE_VERSION=312)
target_precompile_headers(fs REUSE_FROM engine)
target_link_libraries(fs PUBLIC engine PRIVATE PkgConfig::fuse)
