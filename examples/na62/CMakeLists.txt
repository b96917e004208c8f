cmake_minimum_required(VERSION 3.25)
project(Na62Rings LANGUAGES CXX)

if(NOT TARGET Blau::engine)
  find_package(Blau 0.1 REQUIRED COMPONENTS engine)
endif()
add_executable(blau-rings benchmark.cpp main.cpp packet_order.cpp packets.cpp ring_engine.cpp ring_trigger.cpp
  simulation.cpp udp_link.cpp)
target_link_libraries(blau-rings PRIVATE Blau::program)
blau_algorithms(blau-rings HEADERS decode_rich.hpp find_rings.hpp fit_single_ring.hpp)
# One thread takes every event through these.
set_source_files_properties(packets.cpp ring_trigger.cpp PROPERTIES COMPILE_OPTIONS -O2)
