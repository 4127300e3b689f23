# A project of its own, since it needs clang. It has only the sources that the parsers need, and the linker drops
# whatever of those would call on others.
cmake_minimum_required(VERSION 3.22)
project(gitkv-fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
cmake_path(SET top NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET fmt libcrypto libdeflate libgit2 libutf8proc)

set(with_json crypto/wrapped_keys log/head log/run record/encoding record/json_fields record/json_value)
set(without_json
    base/buffer base/error base/file base/patience base/random base/text base/time
    crypto/envelope crypto/keyring crypto/primitives
    git/delta git/object git/object_parser git/pack_file git/pkt_line git/transport_push
    local/packing log/apply log/shard react/field react/json react/rules react/rules_reader
    record/canonical_json record/change record/commits record/entry record/expiry record/key record/moment
    record/properties record/uuid relay/batch_decoder relay/members)

file(GLOB targets CONFIGURE_DEPENDS *.cc)
add_executable(fuzz ${targets})
set_source_files_properties(${targets} PROPERTIES UNITY_GROUP targets)
foreach(group with_json without_json)
  list(TRANSFORM ${group} REPLACE ".+" "${top}engine/\\0.cc")
  target_sources(fuzz PRIVATE ${${group}})
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_include_directories(fuzz PRIVATE ${top})
target_compile_definitions(fuzz PRIVATE GITKV_VERSION="fuzz" OPENSSL_SUPPRESS_DEPRECATED= _GLIBCXX_ASSERTIONS)
target_compile_options(fuzz PRIVATE -O0 -gline-tables-only -ffunction-sections ${sanitizers})
target_link_options(fuzz PRIVATE -Wl,--gc-sections ${sanitizers})
target_link_libraries(fuzz PRIVATE PkgConfig::libraries)
