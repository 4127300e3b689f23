pkg_check_modules(engine_libraries REQUIRED IMPORTED_TARGET
                  hiredis libcrypto>=3 libssl libcurl libdeflate libgit2 libsodium sqlite3)
find_path(UTFCPP_INCLUDE_DIR utf8cpp/utf8/core.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/engine/react/[^/]*$")
add_library(engine STATIC ${sources})
set_target_properties(engine PROPERTIES OUTPUT_NAME gitkv)
target_include_directories(engine PRIVATE ${UTFCPP_INCLUDE_DIR})
# Most of a small file's compile time is these. The other targets reuse them.
target_precompile_headers(engine PRIVATE <algorithm> <array> <atomic> <charconv> <chrono>
                          <filesystem> <functional> <map> <memory> <mutex> <optional> <set> <string> <thread>
                          <unordered_map> <vector>)
target_link_libraries(engine PUBLIC fmt::fmt Threads::Threads
                             PRIVATE nlohmann_json::nlohmann_json PkgConfig::engine_libraries)

add_subdirectory(react)
