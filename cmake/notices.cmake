# The notices of the libraries that we embed, from the licence files of the packages that were built against.

# Debian's file for the package that owns the header. Else one near it, as Homebrew and most others keep them.
function(gpuplan_licence_files result name header)
  file(REAL_PATH "${header}" header)
  execute_process(COMMAND dpkg-query -S "${header}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" owner "${owner}")
  if(owner AND EXISTS /usr/share/doc/${owner}/copyright)
    set(${result} /usr/share/doc/${owner}/copyright PARENT_SCOPE)
    return()
  endif()
  string(REGEX REPLACE "/include/.*" "" prefix "${header}")
  string(TOLOWER ${name} name)
  file(GLOB files LIST_DIRECTORIES false "${prefix}/LICEN[CS]E*" "${prefix}/COPYING*"
       "${prefix}/share/doc/lib${name}*-dev/copyright" "${prefix}/share/licenses/*${name}/*"
       "${prefix}/share/licenses/*${name}-*/*")
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# Appends to `text` in the caller.
function(gpuplan_add_notice title files)
  if(NOT files)
    message(FATAL_ERROR "No licence file was found for ${title}, which gpuplan embeds. "
                        "Install its package with its documentation, or put its LICENSE beside its include folder.")
  endif()
  string(APPEND text "\n\n======== ${title} ========\n\n")
  foreach(file IN LISTS files)
    file(READ "${file}" licence)
    # Debian's file for Boost is 2 MB, of every library's authors. We use only libraries under Boost's own licence.
    string(FIND "${licence}" "License: BSL-1.0\n Boost Software License" start)
    if(title STREQUAL "Boost" AND start GREATER 0)
      string(SUBSTRING "${licence}" ${start} -1 licence)
      string(FIND "${licence}" "\n\n" length)
      string(SUBSTRING "${licence}" 0 ${length} licence)
    endif()
    string(APPEND text "${licence}")
  endforeach()
  set(text "${text}" PARENT_SCOPE)
endfunction()

# `embedded` is a list of NAME=HEADER.
function(gpuplan_notices result embedded web)
  set(text "gpuplan contains code of the libraries below. Each notice is its package's own licence file,
which may also cover files of that package that gpuplan does not use.")
  foreach(entry IN LISTS embedded)
    string(REGEX MATCH "^([^=]+)=(.*)" _ "${entry}")
    set(name ${CMAKE_MATCH_1})
    gpuplan_licence_files(files ${name} "${CMAKE_MATCH_2}")
    gpuplan_add_notice(${name} "${files}")
  endforeach()

  # esbuild is among them, since it writes helpers of its own into a bundle.
  file(READ "${web}/package.json" package)
  string(JSON count LENGTH "${package}" dependencies)
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON name MEMBER "${package}" dependencies ${index})
    file(GLOB files "${web}/node_modules/${name}/LICEN[CS]E*")
    gpuplan_add_notice(${name} "${files}")
  endforeach()

  # Debian's files refer to the usual licences by path.
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" common "${text}")
  list(REMOVE_DUPLICATES common)
  foreach(file IN LISTS common)
    if(EXISTS ${file})
      gpuplan_add_notice(${file} ${file})
    endif()
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()
