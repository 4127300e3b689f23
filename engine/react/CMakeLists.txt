# Debian's libjq has no pkg-config file.
find_library(JQ_LIBRARY jq REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(react STATIC ${sources})
target_precompile_headers(react REUSE_FROM engine)
target_link_libraries(react PUBLIC engine PRIVATE ${JQ_LIBRARY})
