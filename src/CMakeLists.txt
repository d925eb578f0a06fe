# One library per folder. scripts/check_layers.py holds the order in which they may include each other.
function(gpuplan_layer name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(TRANSFORM ARG_USES PREPEND gpuplan_)
  add_library(gpuplan_${name} STATIC ${sources})
  gpuplan_even_out_units(gpuplan_${name} ${sources})
  target_include_directories(gpuplan_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(gpuplan_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LIBRARIES})
endfunction()

# Compiles files into a layer: see cmake/embed.cmake.
function(gpuplan_embed layer header)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${layer}_embedded.cc)
  add_custom_command(OUTPUT ${output} DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DHEADER=${header} "-DFILES=${ARGN}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(gpuplan_${layer} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()

gpuplan_layer(base)
target_link_libraries(gpuplan_base PUBLIC fmt_once tl::expected Threads::Threads)
gpuplan_layer(model USES base LIBRARIES deps::re2)
gpuplan_layer(fleet USES model)
gpuplan_layer(sched USES fleet)
gpuplan_layer(analysis USES sched)
gpuplan_layer(formats USES model LIBRARIES boost_json deps::yaml deps::z deps::zstd deps::utf8proc deps::pugixml Iconv::Iconv)
gpuplan_layer(demo USES formats)
gpuplan_layer(sources USES demo fleet LIBRARIES ${CMAKE_DL_LIBS} deps::time Threads::Threads)
# libcurl is not linked: see sources/http/libcurl.h.
target_include_directories(gpuplan_sources SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
gpuplan_layer(report USES formats LIBRARIES deps::utf8proc deps::sodium)
gpuplan_layer(commands USES analysis sources report LIBRARIES deps::sodium)
gpuplan_layer(mcp USES commands)
gpuplan_layer(server USES mcp LIBRARIES boost_json deps::z Threads::Threads)
target_compile_definitions(gpuplan_mcp PUBLIC GPUPLAN_VERSION="${PROJECT_VERSION}")

set(web ${PROJECT_SOURCE_DIR}/web)
set(web_files index.html app.js app.css icon.svg)
list(TRANSFORM web_files PREPEND ${PROJECT_BINARY_DIR}/web/)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
set(report_files ${PROJECT_BINARY_DIR}/web/flame.js ${PROJECT_BINARY_DIR}/web/flame.css)
add_custom_command(OUTPUT ${web_files} ${report_files} COMMAND ${NODE} ${web}/build.mjs ${PROJECT_BINARY_DIR}/web
                   DEPENDS ${web_sources} ${web}/build.mjs ${web}/theme.css ${web}/package-lock.json)
gpuplan_embed(report report/theme.h ${web}/theme.css ${report_files})
gpuplan_embed(server server/web_files.h ${web_files})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(gpuplan ${cli_sources})
target_link_libraries(gpuplan PRIVATE gpuplan_server CLI11::CLI11 deps::allocator)

if(CMAKE_BUILD_TYPE STREQUAL "Release")
  # These spend little of a run's time and much of a build's.
  foreach(target IN ITEMS gpuplan_demo gpuplan_commands gpuplan_mcp gpuplan)
    target_compile_options(${target} PRIVATE -O1)
  endforeach()
  # In a larger unit, g++ stops inlining the parser's inner loops.
  set_source_files_properties(formats/json/reader.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # Beast is slow to compile, so it is not compiled again with its neighbours.
  set_source_files_properties(server/listener.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
