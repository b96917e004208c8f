# Precompiles the system's headers, whose parsing is a third of the time that a source takes to build or to lint.
#
# Only for the sanitizers and clang-tidy: ccache does not keep what is built so, and the other builds show a missing
# #include.

# Clang refuses a precompiled header that differs from the source in its optimisation, or in the kind of its addresses.
function(blau_precompile name optimisation)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_compile_options(${name} PRIVATE ${optimisation})
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <cmath> <filesystem> <fstream> <functional> <map>
    <memory> <numeric> <optional> <set> <span> <string> <vector> <fmt/format.h> ${ARGN})
endfunction()

function(blau_use_precompiled target)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fPIC>)
  if(target MATCHES "^test_")
    target_precompile_headers(${target} REUSE_FROM blau_test_headers)
    return()
  endif()
  target_precompile_headers(${target} REUSE_FROM blau_headers)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    get_source_file_property(options ${source} DIRECTORY ${folder} COMPILE_OPTIONS)
    if(BLAU_CLANG_TIDY AND options MATCHES "^-O.$")
      set_source_files_properties(${source} DIRECTORY ${folder} PROPERTIES COMPILE_OPTIONS "")
    elseif(options MATCHES "-O")
      set_source_files_properties(${source} DIRECTORY ${folder} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

blau_targets_below(${PROJECT_SOURCE_DIR} targets)
blau_precompile(blau_headers "")
set(precompiled_targets blau_headers)
if(BLAU_TESTS)
  blau_precompile(blau_test_headers -O0 <random> <gmock/gmock.h>)
  find_package(GTest REQUIRED)
  target_link_libraries(blau_test_headers PRIVATE GTest::gmock)
  list(APPEND precompiled_targets blau_test_headers)
endif()
foreach(target IN LISTS targets)
  blau_use_precompiled(${target})
endforeach()
