find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.77 REQUIRED)
find_package(Iconv REQUIRED)
find_package(absl REQUIRED)

# Records that a library's code may end up in the program. notices.cmake finds its licence by way of the header.
function(gpuplan_embeds name header)
  find_path(${name}_INCLUDE_DIR ${header} ${ARGN} REQUIRED)
  set_property(GLOBAL APPEND PROPERTY gpuplan_embedded "${name}=${${name}_INCLUDE_DIR}/${header}")
endfunction()

# Defines deps::NAME, as a static archive where the system has one.
function(gpuplan_find_library name header)
  gpuplan_embeds(${name} ${header})
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
  add_library(deps::${name} UNKNOWN IMPORTED)
  set_target_properties(deps::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                                 INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

gpuplan_find_library(yaml yaml.h)
gpuplan_find_library(z zlib.h)
gpuplan_find_library(zstd zstd.h)
gpuplan_find_library(utf8proc utf8proc.h)
gpuplan_find_library(pugixml pugixml.hpp)
gpuplan_find_library(sodium sodium.h)
gpuplan_find_library(re2 re2/re2.h)
gpuplan_embeds(abseil absl/time/time.h)
gpuplan_embeds(cli11 CLI/CLI.hpp)
gpuplan_embeds(expected tl/expected.hpp)
gpuplan_embeds(fmt fmt/core.h)
gpuplan_embeds(protozero protozero/pbf_reader.hpp)
include_directories(SYSTEM ${protozero_INCLUDE_DIR})
find_program(NODE node REQUIRED)

# With jemalloc, a large forecast takes about a third less time than with glibc's allocator, and a replay a tenth.
# The sanitizers have their own.
add_library(deps::allocator INTERFACE IMPORTED)
find_library(jemalloc_ARCHIVE libjemalloc_pic.a)
if(jemalloc_ARCHIVE AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  gpuplan_embeds(jemalloc jemalloc/jemalloc.h)
  target_link_libraries(deps::allocator INTERFACE ${jemalloc_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_definitions(deps::allocator INTERFACE GPUPLAN_JEMALLOC)
endif()

# RE2 has needed Abseil since 2023, and its own package file then says which parts.
find_package(re2 CONFIG QUIET)
if(TARGET re2::re2)
  get_target_property(re2_needs re2::re2 INTERFACE_LINK_LIBRARIES)
  if(re2_needs)
    set_target_properties(deps::re2 PROPERTIES INTERFACE_LINK_LIBRARIES "${re2_needs}")
  endif()
endif()

# Debian 12's package files for Abseil and fmt name shared libraries, which a tarball's user would lack.
# Which archives Abseil's time zones need, and which templates fmt's library holds, differ between releases.
add_library(deps::time INTERFACE IMPORTED)
find_library(absl_time_ARCHIVE libabsl_time.a)
if(absl_time_ARCHIVE AND absl_VERSION STREQUAL "20220623")
  foreach(part IN ITEMS time civil_time time_zone strings int128 base raw_logging_internal)
    string(REPLACE libabsl_time.a libabsl_${part}.a archive ${absl_time_ARCHIVE})
    target_link_libraries(deps::time INTERFACE ${archive})
  endforeach()
  target_include_directories(deps::time INTERFACE ${abseil_INCLUDE_DIR})
else()
  target_link_libraries(deps::time INTERFACE absl::time)
endif()

if(fmt_VERSION MATCHES "^9\\.")
  file(CONFIGURE OUTPUT fmt.cc CONTENT "#include <fmt/format-inl.h>
namespace fmt { inline namespace v9 { namespace detail {
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
}}}
")
  add_library(fmt_once STATIC ${PROJECT_BINARY_DIR}/fmt.cc)
  target_include_directories(fmt_once SYSTEM PUBLIC ${fmt_INCLUDE_DIR})
  target_compile_options(fmt_once PRIVATE -w)
else()
  add_library(fmt_once INTERFACE)
  target_link_libraries(fmt_once INTERFACE fmt::fmt)
endif()

# Boost 1.81 or later. On Debian 12, scripts/setup.sh unpacks its headers into build/deps.
gpuplan_embeds(Boost boost/json/src.hpp HINTS ${PROJECT_SOURCE_DIR}/build/deps/usr/include)
file(CONFIGURE OUTPUT boost_json.cc CONTENT "#include <boost/json/src.hpp>\n")
add_library(boost_json STATIC ${PROJECT_BINARY_DIR}/boost_json.cc)
target_include_directories(boost_json SYSTEM PUBLIC ${Boost_INCLUDE_DIR})
target_compile_definitions(boost_json PUBLIC BOOST_ALL_NO_LIB)
target_compile_options(boost_json PRIVATE -w)
