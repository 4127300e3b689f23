pkg_check_modules(engine_libraries REQUIRED IMPORTED_TARGET
                  hiredis libcrypto>=3 libssl libcurl libdeflate libgit2 libsodium libutf8proc sqlite3)
find_path(UTFCPP_INCLUDE_DIR utf8cpp/utf8/core.h REQUIRED)

add_library(engine STATIC)
glob_sources(engine *.cc)
foreach(folder api base crypto erasure git github local log move net publish read record relay repair sources)
  glob_sources(engine ${folder}/*.cc)
endforeach()
target_include_directories(engine PRIVATE ${UTFCPP_INCLUDE_DIR})
target_link_libraries(engine PUBLIC fmt::fmt Threads::Threads
                             PRIVATE nlohmann_json::nlohmann_json PkgConfig::engine_libraries)

add_subdirectory(react)
