# Debian's libjq has no pkg-config file.
find_library(JQ_LIBRARY jq REQUIRED)

add_library(react STATIC)
glob_sources(react *.cc)
target_link_libraries(react PUBLIC engine PRIVATE ${JQ_LIBRARY})
