# Runs in cpack, between the install and the package.
execute_process(COMMAND gzip -9nr ${CPACK_TEMPORARY_DIRECTORY}/usr/share/man COMMAND_ERROR_IS_FATAL ANY)
