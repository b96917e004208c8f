file(GLOB sources CONFIGURE_DEPENDS run/*.cpp online/*.cpp replay/*.cpp command/*.cpp)
add_library(blau_main STATIC ${sources})
target_include_directories(blau_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(blau_main PUBLIC blau_input blau_checker blau_configuration Boost::program_options)
set_source_files_properties(command/program.cpp python/module.cpp run/archive.cpp
  PROPERTIES COMPILE_DEFINITIONS BLAU_VERSION="${PROJECT_VERSION}")
set_source_files_properties(command/command_line.cpp python/declarations.cpp python/module.cpp python/work.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

add_executable(blau main.cpp)
target_link_libraries(blau PRIVATE blau_main)
install(TARGETS blau)

include(${PROJECT_SOURCE_DIR}/cmake/library.cmake)

find_package(cppzmq QUIET)
find_package(prometheus-cpp QUIET)
if(cppzmq_FOUND AND prometheus-cpp_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS node/*.cpp)
  add_executable(blau-node ${sources})
  target_link_libraries(blau-node PRIVATE blau_main cppzmq)
  install(TARGETS blau-node)
  add_dependencies(blau blau-node)
else()
  message(STATUS "ZeroMQ or prometheus-cpp was not found (cppzmq-dev, prometheus-cpp-dev): building no node")
endif()

if(BLAU_PYTHON)
  include(${PROJECT_SOURCE_DIR}/cmake/python.cmake)
endif()
