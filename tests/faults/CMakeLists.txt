pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3>=3.12)

add_executable(test-disk disk/disk.cc disk/fuse_operations.cc disk/image.cc disk/main.cc disk/node.cc)
target_compile_definitions(test-disk PRIVATE FUSE_USE_VERSION=312)
target_link_libraries(test-disk PRIVATE PkgConfig::fuse)
