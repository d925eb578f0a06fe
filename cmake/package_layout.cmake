# Run by CPack on the staged files, for what a format wants otherwise than `cmake --install` has it.
set(root "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
if(CPACK_GENERATOR STREQUAL "DEB")
  file(RENAME "${root}/share/zsh/site-functions" "${root}/share/zsh/vendor-completions")
  execute_process(COMMAND gzip -9n "${root}/share/man/man1/gpuplan.1" COMMAND_ERROR_IS_FATAL ANY)
  file(MAKE_DIRECTORY "${root}/share/doc/gpuplan")
  file(CREATE_LINK ../../gpuplan/NOTICES "${root}/share/doc/gpuplan/copyright" SYMBOLIC)
else()
  # krew refuses an archive that holds a link.
  file(REMOVE "${root}/bin/kubectl-gpuplan")
  file(WRITE "${root}/bin/kubectl-gpuplan" "#!/bin/sh\nexec \"$(dirname \"$0\")/gpuplan\" \"$@\"\n")
endif()
# Whatever the umask was.
execute_process(COMMAND chmod -R a+rX,go-w "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod a+x "${root}/bin/kubectl-gpuplan" COMMAND_ERROR_IS_FATAL ANY)
