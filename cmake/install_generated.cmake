# Runs at install time, and writes what the built program and the installed libraries give.
cmake_policy(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)

# Sets `path`, and makes room for a file there.
macro(gpuplan_place relative)
  set(path "${relative}")
  cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${path}")
  string(PREPEND path "$ENV{DESTDIR}")
  message(STATUS "Installing: ${path}")
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  file(REMOVE "${path}")
endmacro()

set(readable OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
macro(gpuplan_install_output relative)
  gpuplan_place("${relative}")
  execute_process(COMMAND "${PROGRAM}" ${ARGN} OUTPUT_FILE "${path}" COMMAND_ERROR_IS_FATAL ANY)
  file(CHMOD "${path}" PERMISSIONS ${readable})
endmacro()

gpuplan_install_output("${MANDIR}/man1/gpuplan.1" __man)
gpuplan_install_output("${DATADIR}/bash-completion/completions/gpuplan" completion bash)
gpuplan_install_output("${DATADIR}/zsh/site-functions/_gpuplan" completion zsh)
gpuplan_install_output("${DATADIR}/fish/vendor_completions.d/gpuplan.fish" completion fish)
gpuplan_install_output("${BINDIR}/kubectl_complete-gpuplan" completion kubectl)
file(CHMOD "${path}" PERMISSIONS ${readable} OWNER_EXECUTE GROUP_EXECUTE WORLD_EXECUTE)

gpuplan_place("${BINDIR}/kubectl-gpuplan")
file(CREATE_LINK gpuplan "${path}" SYMBOLIC)

gpuplan_notices(notices "${EMBEDDED}" "${WEB}")
gpuplan_place("${DATADIR}/gpuplan/NOTICES")
file(WRITE "${path}" "${notices}")
file(CHMOD "${path}" PERMISSIONS ${readable})
