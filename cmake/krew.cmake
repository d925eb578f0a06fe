# Run by CPack once a package is made. Beside the tarball, it writes the manifest by which krew installs it.
if(CPACK_GENERATOR STREQUAL "TGZ")
  file(SHA256 "${CPACK_PACKAGE_FILES}" sha256)
  string(REGEX REPLACE "/+$" "" url "${CPACK_GPUPLAN_DOWNLOAD_URL}")
  string(REPLACE "\n" "\n    " description "${CPACK_PACKAGE_DESCRIPTION}")
  file(WRITE "${CPACK_PACKAGE_DIRECTORY}/gpuplan.yaml" "\
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: gpuplan
spec:
  version: v${CPACK_PACKAGE_VERSION}
  shortDescription: ${CPACK_PACKAGE_DESCRIPTION_SUMMARY}
  description: |
    ${description}
  caveats: |
    It needs libcurl 7.77 or later. For completion, see `kubectl gpuplan completion --help`.
  platforms:
    - selector:
        matchLabels: {os: ${CPACK_GPUPLAN_OS}, arch: ${CPACK_GPUPLAN_ARCH}}
      uri: ${url}/${CPACK_PACKAGE_FILE_NAME}.tar.gz
      sha256: \"${sha256}\"
      files:
        - {from: ${CPACK_PACKAGE_FILE_NAME}/bin/gpuplan, to: .}
        - {from: ${CPACK_PACKAGE_FILE_NAME}/share/gpuplan/NOTICES, to: .}
      bin: gpuplan
")
endif()
