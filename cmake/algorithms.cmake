# Builds each `struct Name : Algorithm` in the given headers into a target, once for each back end.
#
# Headers are named as they are included, and found under BASE, or else in the current folder. Sets <target>_algorithms
# to the structs' names, <target>_tables to those of each `struct Name : Table<`, and <target>_algorithm_includes to the
# lines that include them.
function(blau_algorithms target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "BASE" "HEADERS")
  if(NOT given_BASE)
    set(given_BASE ${CMAKE_CURRENT_SOURCE_DIR})
    target_include_directories(${target} PRIVATE ${given_BASE})
  endif()
  set(names "")
  set(all_tables "")
  set(includes "")
  foreach(header IN LISTS given_HEADERS)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${given_BASE}/${header})
    file(STRINGS ${given_BASE}/${header} declarations REGEX "^struct [A-Za-z0-9]+ : Algorithm {")
    file(STRINGS ${given_BASE}/${header} tables REGEX "^struct [A-Za-z0-9]+ : Table<")
    list(TRANSFORM tables REPLACE "^struct ([A-Za-z0-9]+) .*" "\\1")
    list(APPEND all_tables ${tables})
    if(declarations OR tables)
      string(APPEND includes "#include \"${header}\"\n")
    endif()
    foreach(declaration IN LISTS declarations)
      string(REGEX REPLACE "^struct ([A-Za-z0-9]+) .*" "\\1" name "${declaration}")
      list(APPEND names ${name})
      set(stem ${PROJECT_BINARY_DIR}/generated/${name})

      file(CONFIGURE OUTPUT ${stem}.cpp CONTENT [[
#include "${header}"
#include "stream/cpu/kernel.hpp"
template void blau::run_on_cpu<blau::${name}>(const void*, const blau::Launch&);
]])
      target_sources(${target} PRIVATE ${stem}.cpp)
      set_source_files_properties(${stem}.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
        COMPILE_OPTIONS "${BLAU_KERNEL_OPTIONS}")

      if(BLAU_CUDA)
        file(CONFIGURE OUTPUT ${stem}.cu CONTENT [[
#include "${header}"
#include "stream/cuda/kernel.cuh"
template const void* blau::cuda_kernel<blau::${name}>();
]])
        target_sources(${target} PRIVATE ${stem}.cu)
      endif()
    endforeach()
  endforeach()
  set(${target}_algorithms ${names} CACHE INTERNAL "")
  set(${target}_tables ${all_tables} CACHE INTERNAL "")
  string(REPLACE "\n" "\\n" includes "${includes}")
  set(${target}_algorithm_includes "${includes}" CACHE INTERNAL "")
endfunction()
