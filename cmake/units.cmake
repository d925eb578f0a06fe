# Each unit costs g++ about 10 s for the templates that all of them use, so the presets join many files into one.
# Such a unit takes up to 2 GB to compile, and no more are compiled at once than the cores and the memory allow.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
cmake_host_system_information(RESULT memory_mib QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR units_at_once "${memory_mib} / 2500")
if(units_at_once GREATER cores)
  set(units_at_once ${cores})
elseif(units_at_once LESS 1)
  set(units_at_once 1)
endif()
set_property(GLOBAL APPEND PROPERTY JOB_POOLS units=${units_at_once})
set(CMAKE_JOB_POOL_COMPILE units)

# The fewest units that the batch size allows, and all of about one size.
function(gpuplan_even_out_units target)
  if(CMAKE_UNITY_BUILD_BATCH_SIZE)
    list(LENGTH ARGN files)
    math(EXPR units "(${files} + ${CMAKE_UNITY_BUILD_BATCH_SIZE} - 1) / ${CMAKE_UNITY_BUILD_BATCH_SIZE}")
    math(EXPR size "(${files} + ${units} - 1) / ${units}")
    set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE ${size})
  endif()
endfunction()
