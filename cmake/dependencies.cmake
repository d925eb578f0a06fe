find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.77 REQUIRED)

# Defines deps::NAME, as a static archive where the system has one.
function(gpuplan_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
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
gpuplan_find_library(cctz cctz/time_zone.h)
gpuplan_find_library(sodium sodium.h)
gpuplan_find_library(re2 re2/re2.h)
find_path(protozero_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
include_directories(SYSTEM ${protozero_INCLUDE_DIR})
find_program(NODE node REQUIRED)

# Boost 1.81 or later. On Debian 12, scripts/setup.sh unpacks its headers into build/deps.
find_path(Boost_INCLUDE_DIR boost/json/src.hpp HINTS ${PROJECT_SOURCE_DIR}/build/deps/usr/include REQUIRED)
file(CONFIGURE OUTPUT boost_json.cc CONTENT "#include <boost/json/src.hpp>\n")
add_library(boost_json STATIC ${PROJECT_BINARY_DIR}/boost_json.cc)
target_include_directories(boost_json SYSTEM PUBLIC ${Boost_INCLUDE_DIR})
target_compile_definitions(boost_json PUBLIC BOOST_ALL_NO_LIB)
target_compile_options(boost_json PRIVATE -w)
