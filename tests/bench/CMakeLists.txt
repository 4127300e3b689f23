pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3>=3.12)

add_executable(bench-limit limit.cc)
target_compile_definitions(bench-limit PRIVATE FUSE_USE_VERSION=312)
target_link_libraries(bench-limit PRIVATE PkgConfig::fuse)

foreach(tool history load)
  add_executable(bench-${tool} ${tool}.cc)
  target_link_libraries(bench-${tool} PRIVATE engine)
endforeach()
