cmake_minimum_required(VERSION 3.25)
project(BlauAtlas LANGUAGES CXX)
if(NOT TARGET Blau::engine)
  find_package(Blau 0.1 REQUIRED COMPONENTS engine)
endif()

add_library(blau_atlas STATIC atlas_jobs.cpp calorimeter_layout.cpp packing.cpp)
target_include_directories(blau_atlas PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(blau_atlas PUBLIC Blau::engine)
blau_algorithms(blau_atlas HEADERS algorithms/hit_stream.hpp algorithms/silicon_clusters.hpp
  algorithms/topo_clusters.hpp algorithms/space_points.hpp algorithms/seeds.hpp algorithms/tracks.hpp
  algorithms/cluster_points.hpp algorithms/regions.hpp)

set(plain_code commands/plain_silicon.cpp commands/plain_topo.cpp commands/plain_tracking.cpp)
add_library(blau_atlas_commands STATIC ${plain_code} commands/driver.cpp commands/collisions.cpp
  commands/showers.cpp commands/silicon_commands.cpp commands/topo_command.cpp commands/tracking_commands.cpp
  commands/chain_command.cpp)
target_link_libraries(blau_atlas_commands PUBLIC blau_atlas Blau::program)
if(NOT BLAU_CHECKED)
  set_source_files_properties(${plain_code} PROPERTIES COMPILE_OPTIONS -O3)
endif()

foreach(command pixel-clusters strip-clusters topo-clusters seeds tracks electron-chain)
  string(REPLACE - _ function ${command}_command)
  add_executable(blau-${command} commands/main.cpp)
  target_compile_definitions(blau-${command} PRIVATE BLAU_ATLAS_COMMAND=${function})
  target_link_libraries(blau-${command} PRIVATE blau_atlas_commands)
endforeach()

add_executable(blau-atlas-probe commands/probe.cpp)
target_link_libraries(blau-atlas-probe PRIVATE blau_atlas_commands)
