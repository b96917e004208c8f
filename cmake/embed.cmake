# Builds the JSON and HTML files of a folder into a target, as the function `name`: see host/json/embedded_file.hpp.
function(blau_embed target name folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.json ${folder}/*.html)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    file(READ ${file} text)
    string(APPEND entries "{\"${stem}\", R\"json(${text})json\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.cpp @ONLY CONTENT [[
#include "host/json/embedded_file.hpp"
namespace blau {
std::vector<EmbeddedFile> @name@() { return {@entries@}; }
}
]])
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated/${name}.cpp)
endfunction()
