cmake_minimum_required(VERSION 3.25)
project(Offload LANGUAGES CXX)

if(NOT TARGET Blau::engine)
  find_package(Blau 0.1 REQUIRED COMPONENTS engine)
endif()

# A client links with nothing else of Blau, and with no CUDA.
add_library(blau_offload_client STATIC client.cpp engine_messages.cpp system.cpp trigger_messages.cpp)
target_include_directories(blau_offload_client PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
  PRIVATE $<TARGET_PROPERTY:Blau::engine,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(blau_offload STATIC engine_program.cpp engine_service.cpp measure_clients.cpp server.cpp server_program.cpp)
target_link_libraries(blau_offload PUBLIC blau_offload_client Blau::program)

add_executable(blau-offload packet_merging.cpp trigger_benchmark.cpp trigger_main.cpp trigger_service.cpp)
target_link_libraries(blau-offload PRIVATE blau_offload Blau::online)
# Their loops see every byte of a request.
set_source_files_properties(client.cpp packet_merging.cpp PROPERTIES COMPILE_OPTIONS -O3)

add_executable(blau-offload-pulses pulses_main.cpp)
target_link_libraries(blau-offload-pulses PRIVATE blau_offload)
blau_algorithms(blau-offload-pulses HEADERS find_pulses.hpp)

if(NOT TARGET blau_atlas AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/../atlas)
  add_subdirectory(../atlas atlas EXCLUDE_FROM_ALL)
endif()
if(TARGET blau_atlas)
  # A job names the tables that it keeps, and to send one takes its type.
  list(JOIN blau_atlas_tables ">(), served_table<" tables)
  string(REPLACE "\\n" "\n" includes "${blau_atlas_algorithm_includes}")
  file(CONFIGURE OUTPUT generated/atlas_tables.hpp @ONLY CONTENT [[
#pragma once
@includes@
#include "engine_service.hpp"
namespace blau::offload {
inline std::vector<ServedTable> atlas_tables() { return {served_table<@tables@>()}; }
}
]])
  add_executable(blau-offload-atlas atlas_main.cpp)
  target_include_directories(blau-offload-atlas PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
  target_link_libraries(blau-offload-atlas PRIVATE blau_offload blau_atlas_commands)
endif()
