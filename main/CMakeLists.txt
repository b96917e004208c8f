file(GLOB sources CONFIGURE_DEPENDS run/*.cpp online/*.cpp replay/*.cpp align/*.cpp calibrate/*.cpp command/*.cpp)
add_library(blau_main STATIC ${sources})
target_include_directories(blau_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(blau_main PUBLIC blau_input blau_checker blau_configuration blau_program ${CMAKE_DL_LIBS})
set_source_files_properties(command/program.cpp python/module.cpp run/archive.cpp
  PROPERTIES COMPILE_DEFINITIONS BLAU_VERSION="${PROJECT_VERSION}")
set_source_files_properties(python/declarations.cpp python/module.cpp python/work.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

add_executable(blau main.cpp)
target_link_libraries(blau PRIVATE blau_main)
install(TARGETS blau)

include(${PROJECT_SOURCE_DIR}/cmake/library.cmake)

find_package(cppzmq QUIET)
find_package(prometheus-cpp QUIET)
find_package(civetweb QUIET)
if(cppzmq_FOUND AND prometheus-cpp_FOUND AND civetweb_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS node/*.cpp)
  add_executable(blau-node ${sources})
  target_link_libraries(blau-node PRIVATE blau_main cppzmq prometheus-cpp::core civetweb::civetweb)
  blau_embed(blau-node node_pages ${CMAKE_CURRENT_SOURCE_DIR}/node)
  install(TARGETS blau-node)
  add_dependencies(blau blau-node)
else()
  message(STATUS "Building no node, which needs cppzmq-dev, prometheus-cpp-dev and libcivetweb-dev")
endif()

# The program loads this only under MPI's launcher, so it starts on a machine without MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(blau-mpi MODULE mpi/messenger.cpp)
  target_include_directories(blau-mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(blau-mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(blau-mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS blau-mpi DESTINATION ${CMAKE_INSTALL_BINDIR})
  add_dependencies(blau blau-mpi)
else()
  message(STATUS "MPI was not found (libopenmpi-dev): building for one machine at a time")
endif()

if(BLAU_PYTHON)
  include(${PROJECT_SOURCE_DIR}/cmake/python.cmake)
endif()
