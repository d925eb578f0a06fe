# What `cmake --install` and CPack put where. Neither builds anything, and the tree can be moved as a whole.
include(GNUInstallDirs)

set(GPUPLAN_MAINTAINER "Unnamed <nobody@example.invalid>" CACHE STRING "The .deb's maintainer; a placeholder by default")
set(GPUPLAN_DOWNLOAD_URL "https://downloads.example.invalid/gpuplan" CACHE STRING
    "Where the tarball will be published, for the krew manifest; a placeholder by default")

install(TARGETS gpuplan)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuplan)
install(DIRECTORY docs deploy skills DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuplan)

get_property(embedded GLOBAL PROPERTY gpuplan_embedded)
install(CODE "
  set(PROGRAM [[$<TARGET_FILE:gpuplan>]])
  set(BINDIR [[${CMAKE_INSTALL_BINDIR}]])
  set(DATADIR [[${CMAKE_INSTALL_DATADIR}]])
  set(MANDIR [[${CMAKE_INSTALL_MANDIR}]])
  set(EMBEDDED [[${embedded}]])
  set(WEB [[${PROJECT_SOURCE_DIR}/web]])
  include([[${PROJECT_SOURCE_DIR}/cmake/install_generated.cmake]])")

# Go's names for the system, which krew selects by.
string(TOLOWER ${CMAKE_SYSTEM_NAME} CPACK_GPUPLAN_OS)
string(REPLACE x86_64 amd64 CPACK_GPUPLAN_ARCH ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 CPACK_GPUPLAN_ARCH ${CPACK_GPUPLAN_ARCH})
set(CPACK_GPUPLAN_DOWNLOAD_URL ${GPUPLAN_DOWNLOAD_URL})

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
set(CPACK_PACKAGE_FILE_NAME gpuplan-${PROJECT_VERSION}-${CPACK_GPUPLAN_OS}-${CPACK_GPUPLAN_ARCH})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Answer questions about GPUs on Kubernetes")
set(CPACK_PACKAGE_DESCRIPTION "Which GPUs there are, who holds and wastes them, which pool breaks first,
why a job waits, and what a quota change would do. It only reads.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/package_layout.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/krew.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER ${GPUPLAN_MAINTAINER})
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see these: libcurl is opened with dlopen, and the others are data.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 (>= 7.77), ca-certificates, tzdata")
include(CPack)
