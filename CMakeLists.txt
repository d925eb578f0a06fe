cmake_minimum_required(VERSION 3.21)
project(gpuplan VERSION 0.1.0 LANGUAGES CXX)

option(GPUPLAN_TESTS "Build the unit tests" OFF)
option(GPUPLAN_FUZZ "Build the fuzzers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  # With a base directory, clones in different folders share the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Designated initializers leave fields out on purpose. g++ 12 sees overlaps in std::string that are not there.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Only with the compilers that CI runs, so that another one's new warning does not stop an installation.
if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^(GNU 12|Clang 19)\\.")
  add_compile_options(-Werror)
endif()
# Clang takes libstdc++ 12's own stable_sort for a use of a deprecated function; g++ still checks ours.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options(-Wno-unknown-warning-option -Wno-deprecated-declarations -Wno-missing-designated-field-initializers)
endif()

include(cmake/units.cmake)
include(cmake/dependencies.cmake)
add_subdirectory(src)
include(cmake/install.cmake)

# bench/NAME.cc becomes the program `target`, which is built only on request.
function(gpuplan_bench_program target name layer)
  add_executable(${target} EXCLUDE_FROM_ALL bench/${name}.cc)
  target_link_libraries(${target} PRIVATE gpuplan_${layer} deps::allocator)
endfunction()

gpuplan_bench_program(gpuplan_make_fleet make_fleet demo)
gpuplan_bench_program(gpuplan_bench_twin twin sched)
gpuplan_bench_program(gpuplan_bench_mig mig sched)
gpuplan_bench_program(gpuplan_bench_volcano volcano sched)
gpuplan_bench_program(gpuplan_bench_capacity capacity analysis)
gpuplan_bench_program(gpuplan_bench_forecast forecast commands)

if(GPUPLAN_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*.cc)
  add_executable(gpuplan_unit_tests ${unit_tests})
  target_compile_options(gpuplan_unit_tests PRIVATE -O0)
  target_link_libraries(gpuplan_unit_tests PRIVATE gpuplan_server GTest::gmock_main rapidcheck)
  set_target_properties(gpuplan_make_fleet PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()

if(GPUPLAN_TESTS OR GPUPLAN_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
