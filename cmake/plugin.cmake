# For projects outside Blau: builds the algorithms in the HEADERS of the current folder as <target>.so, for the
# environment's BLAU_PLUGINS.
function(blau_plugin target)
  add_library(${target} MODULE)
  set_target_properties(${target} PROPERTIES PREFIX "")
  target_link_libraries(${target} PRIVATE Blau::engine)
  # It keeps its copies of the engine and of the CUDA runtime to itself.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  blau_algorithms(${target} ${ARGN})
  if(NOT ${target}_algorithms)
    message(FATAL_ERROR "No line in the HEADERS of ${target} has the form 'struct Name : Algorithm {'.")
  endif()

  list(JOIN ${target}_algorithms ", " algorithms)
  string(REPLACE "\\n" "\n" includes "${${target}_algorithm_includes}")
  set(source ${PROJECT_BINARY_DIR}/generated/${target}_plugin.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
@includes@
#include "stream/make_plugin.hpp"
namespace blau {
extern "C" __attribute__((visibility("default"))) const Plugin* blau_plugin() {
  return make_plugin<@algorithms@>("@Blau_VERSION@");
}
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
