cmake_minimum_required(VERSION 3.25)
project(BlauCms LANGUAGES CXX)
if(NOT TARGET Blau::engine)
  find_package(Blau 0.1 REQUIRED COMPONENTS engine)
endif()

add_executable(blau-multifit main.cpp make_constants.cpp plain_loop.cpp pulse_table.cpp simulate.cpp)
target_link_libraries(blau-multifit PRIVATE Blau::program)
blau_algorithms(blau-multifit HEADERS fit_ecal_amplitudes.hpp make_ecal_hits.hpp weigh_ecal_samples.hpp)
# The benchmark's yardstick is optimised as much as the kernels are.
set_source_files_properties(plain_loop.cpp PROPERTIES COMPILE_OPTIONS "${BLAU_KERNEL_OPTIONS}")
