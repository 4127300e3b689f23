pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3>=3.12)

add_library(fs STATIC)
glob_sources(fs *.cc)
target_compile_definitions(fs PRIVATE FUSE_USE_VERSION=312)
target_link_libraries(fs PUBLIC engine PRIVATE PkgConfig::fuse)
