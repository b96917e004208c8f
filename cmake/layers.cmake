# Declares the current folder as the library blau_<name>, from all its sources.
#
# A layer sees only its own headers and those of the layers that it uses: its include path holds a link to its folder,
# not the project's root. So an include against the direction of the dependencies fails to build.
function(blau_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  set(headers ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  # A layer may be all headers, and a library needs a source.
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/empty.cpp CONTENT "\n")
  add_library(blau_${name} STATIC ${sources} ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_include_directories(blau_${name} PUBLIC $<BUILD_INTERFACE:${headers}>)
  list(TRANSFORM layer_USES PREPEND blau_)
  target_link_libraries(blau_${name} PUBLIC ${layer_USES} ${layer_LIBRARIES})
endfunction()

# Appends the targets that compile something, in a folder and all below it, to the list `result`.
function(blau_targets_below folder result)
  get_directory_property(own DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS own)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "UTILITY|INTERFACE")
      list(APPEND ${result} ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    blau_targets_below(${child} ${result})
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()
