# libgitkv is the engine's own objects. The command links them statically, and so starts no slower.
include(CMakePackageConfigHelpers)

set_target_properties(engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(engine PRIVATE -fno-semantic-interposition)

set(headers ${PROJECT_SOURCE_DIR}/engine/include)
set(exports ${PROJECT_SOURCE_DIR}/engine/api/exports.map)
add_library(library SHARED $<TARGET_OBJECTS:engine>)
add_library(gitkv::gitkv ALIAS library)
set_target_properties(library PROPERTIES OUTPUT_NAME gitkv EXPORT_NAME gitkv LINK_DEPENDS ${exports}
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(library PRIVATE engine)
# A thread that waits for an abandoned git may outlive a dlclose.
target_link_options(library PRIVATE LINKER:--version-script=${exports},-z,nodelete
                            INTERFACE ${sanitizer_link_options})
target_compile_features(library INTERFACE cxx_std_20)
target_include_directories(library INTERFACE $<BUILD_INTERFACE:${headers}>)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/gitkv)
install(TARGETS library EXPORT gitkv INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${headers}/ TYPE INCLUDE)
install(EXPORT gitkv NAMESPACE gitkv:: FILE gitkvConfig.cmake DESTINATION ${package})
write_basic_package_version_file(gitkvConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gitkvConfigVersion.cmake DESTINATION ${package})
