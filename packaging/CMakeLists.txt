include(GNUInstallDirs)

install(TARGETS gitkv)
include(cmake/library.cmake)

set(man ${CMAKE_CURRENT_BINARY_DIR}/man)
add_custom_command(OUTPUT ${man}/man1/gitkv.1 DEPENDS gitkv COMMAND ${CMAKE_COMMAND} -E rm -rf ${man}
                   COMMAND gitkv --write-man-pages ${man})
add_custom_target(man-pages ALL DEPENDS ${man}/man1/gitkv.1)
install(DIRECTORY ${man}/ TYPE MAN)
install(DIRECTORY ../docs example TYPE DOC)
install(FILES ../README.md ../CHANGELOG.md TYPE DOC)

install(FILES completions/gitkv.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gitkv)

# What depends on the prefix, which `cmake --install` and the package can each change.
configure_file(cmake/integrate.cmake.in integrate.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/integrate.cmake)

include(cmake/debian.cmake)
