cmake_minimum_required(VERSION 3.22)
project(gitkv VERSION 0.1.0 LANGUAGES CXX)

option(GITKV_TESTS "Build the tests and their helpers" OFF)
option(GITKV_WERROR "Treat warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# Designated initializers leave out the fields whose defaults are right.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${GITKV_WERROR}>:-Werror>)
add_compile_definitions(GITKV_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Gives a target the sources that match the patterns. Most of the time that it takes to compile or lint one is spent on
# its headers, so those of each folder go together.
function(glob_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

add_subdirectory(engine)
add_subdirectory(fs)
add_subdirectory(mount-tools)
if(GITKV_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
