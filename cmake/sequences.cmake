# Builds the files of BLAU_SEQUENCES into a target, as the function built_in_sequences: see docs/sequences.md.
# Each sequence takes the name of its file.
function(blau_built_in_sequences target)
  file(STRINGS ${PROJECT_SOURCE_DIR}/configuration/sequences.cpp taken REGEX "^ *{\"")
  list(TRANSFORM taken REPLACE "^ *{\"([^\"]+)\".*" "\\1")
  set(declarations "")
  set(calls "")
  foreach(path IN LISTS BLAU_SEQUENCES)
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET path STEM LAST_ONLY name)
    if(NOT EXISTS ${path} OR NOT path MATCHES "\\.[hc]pp$")
      message(FATAL_ERROR "BLAU_SEQUENCES: there is no C++ file ${path}. Give the whole path of one that "
        "Configuration.write_cpp has written.")
    elseif(NOT name MATCHES "^[A-Za-z0-9_]+$" OR name IN_LIST taken)
      message(FATAL_ERROR "BLAU_SEQUENCES: ${path} cannot be the sequence '${name}'. Give the file a name that no "
        "other sequence has, of letters, digits and underscores.")
    endif()
    list(APPEND taken ${name})

    set(source ${PROJECT_BINARY_DIR}/generated/sequence_${name}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "@path@"
#include "configuration/sequences.hpp"
namespace blau {
ShippedSequence sequence_@name@() {
  return {"@name@", built_in::purpose, checked_sequence<built_in::list>, {}, built_in::settings};
}
}
]])
    target_sources(${target} PRIVATE ${source})
    # Clang's usual limit would stop the check of a list of about a hundred steps.
    set_source_files_properties(${source} PROPERTIES
      COMPILE_OPTIONS "-O0;$<$<CXX_COMPILER_ID:Clang>:-fconstexpr-steps=100000000>")
    string(APPEND declarations "ShippedSequence sequence_${name}();\n")
    string(APPEND calls "sequence_${name}(), ")
  endforeach()

  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/built_in_sequences.cpp @ONLY CONTENT [[
#include "configuration/sequences.hpp"
namespace blau {
@declarations@
std::vector<ShippedSequence> built_in_sequences() { return {@calls@}; }
}
]])
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated/built_in_sequences.cpp)
endfunction()
