# The target `tidy` runs clang-tidy on each C++ source that has changed since it last passed. Headers and kernel bodies
# are checked through the sources that include them, since clang-tidy cannot read this CUDA.

blau_targets_below(${PROJECT_SOURCE_DIR} checked_targets)
foreach(target IN LISTS checked_targets)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    get_source_file_property(is_left_out ${source} DIRECTORY ${folder} HEADER_FILE_ONLY)
    if(NOT is_left_out)
      list(APPEND checked_sources ${source})
    endif()
  endforeach()
endforeach()
list(REMOVE_DUPLICATES checked_sources)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tidy)
foreach(source IN LISTS checked_sources)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
  string(MAKE_C_IDENTIFIER ${name} stamp)
  set(stamp tidy/${stamp})
  # clang-tidy drops the usual options that list a source's headers, so they go straight to its preprocessor.
  add_custom_command(OUTPUT ${stamp}
    COMMAND ${BLAU_CLANG_TIDY} --quiet -p ${PROJECT_BINARY_DIR} --config-file=${PROJECT_SOURCE_DIR}/.clang-tidy
            --extra-arg=-Wp,-dependency-file,${stamp}.d,-MT,${stamp} ${source}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${source} ${PROJECT_SOURCE_DIR}/.clang-tidy ${precompiled_targets}
    DEPFILE ${stamp}.d
    COMMENT "clang-tidy ${name}"
    VERBATIM)
  list(APPEND stamps ${stamp})
endforeach()
add_custom_target(tidy DEPENDS ${stamps})
