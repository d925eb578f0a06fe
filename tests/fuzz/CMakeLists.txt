set(fuzz_targets Captures Documents Local Metrics Objects Profiles Requests Scalars Snapshots Tables Written)

list(TRANSFORM fuzz_targets APPEND .cc OUTPUT_VARIABLE sources)
list(TRANSFORM sources TOLOWER)
function(gpuplan_add_fuzz_targets target)
  target_sources(${target} PRIVATE support.cc ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PUBLIC GPUPLAN_FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# Compiled with the unit tests, which parse the same headers.
if(GPUPLAN_TESTS)
  gpuplan_add_fuzz_targets(gpuplan_unit_tests)
  target_sources(gpuplan_unit_tests PRIVATE replay_test.cc)
endif()

if(GPUPLAN_FUZZ)
  add_library(gpuplan_fuzz_targets STATIC)
  gpuplan_add_fuzz_targets(gpuplan_fuzz_targets)
  target_compile_options(gpuplan_fuzz_targets PRIVATE -O0)
  target_link_libraries(gpuplan_fuzz_targets PUBLIC gpuplan_server)
  # The readers are below these, which are slow to optimise.
  foreach(layer IN ITEMS fleet sched analysis demo sources report commands mcp server)
    target_compile_options(gpuplan_${layer} PRIVATE -O0)
    set_target_properties(gpuplan_${layer} PROPERTIES UNITY_BUILD_BATCH_SIZE 30)
  endforeach()
  # Each fuzzer links only what it reaches: libFuzzer goes through every counter after every input.
  set_target_properties(gpuplan_fuzz_targets PROPERTIES UNITY_BUILD OFF)
  add_custom_target(gpuplan_fuzzers)
  foreach(target IN LISTS fuzz_targets)
    string(TOLOWER ${target} name)
    add_executable(fuzz_${name} main.cc)
    target_compile_definitions(fuzz_${name} PRIVATE GPUPLAN_FUZZ_TARGET=Fuzz${target})
    target_link_libraries(fuzz_${name} PRIVATE gpuplan_fuzz_targets)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer
                        LINKER:--wrap=__sanitizer_cov_trace_cmp8,--wrap=__sanitizer_cov_trace_const_cmp8)
    add_dependencies(gpuplan_fuzzers fuzz_${name})
  endforeach()
endif()
